#include "tests/unit/rpx_replay_probe.cuh"

template <class Probe>
static __global__ void probe_all(Probe *probes, size_t count, const rpx_roots *roots) {
    size_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count) {
        Probe probe = probes[index];
        run_probe(probe, roots);
        probes[index] = probe;
    }
}

template <class T>
static bool upload(T *&on_device, const T *on_host, size_t count) {
    return cudaMalloc(&on_device, count * sizeof(T)) == cudaSuccess &&
           cudaMemcpy(on_device, on_host, count * sizeof(T), cudaMemcpyDefault) == cudaSuccess;
}

template <class Probe>
static bool run_all(Probe *probes, size_t count) {
    Probe *on_device = nullptr;
    rpx_roots *roots = nullptr;
    bool ran = upload(on_device, probes, count) && upload(roots, rpx_get_roots(), 1);
    if (ran) {
        probe_all<<<unsigned(count / 128 + 1), 128>>>(on_device, count, roots);
        ran =
            cudaMemcpy(probes, on_device, count * sizeof *probes, cudaMemcpyDefault) == cudaSuccess;
    }
    cudaFree(on_device);
    cudaFree(roots);
    return ran;
}

bool run_probes_on_gpu(FieldProbe *probes, size_t count) {
    return run_all(probes, count);
}

bool run_probes_on_gpu(StateProbe *probes, size_t count) {
    return run_all(probes, count);
}
