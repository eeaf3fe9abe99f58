#include "tests/unit/replay_probe.cuh"

static __global__ void probe_all(Probe *probes, size_t count) {
    size_t index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        run_probe(probes[index]);
}

bool run_probes_on_gpu(Probe *probes, size_t count) {
    Probe *on_device;
    if (cudaMalloc(&on_device, count * sizeof *probes) != cudaSuccess)
        return false;
    cudaMemcpy(on_device, probes, count * sizeof *probes, cudaMemcpyHostToDevice);
    probe_all<<<unsigned(count / 128 + 1), 128>>>(on_device, count);
    cudaMemcpy(probes, on_device, count * sizeof *probes, cudaMemcpyDeviceToHost);
    cudaFree(on_device);
    return true;
}
