#include "kernels/ecm/thread.cuh"

namespace ecm {

extern __shared__ Words<4> shared[];

// A thread's place in its warp, and its warp's in the block and in the launch. The shuffles keep
// the compiler from working out every address again for each product.
struct Place {
    uint32_t lane, first_row, warp;

    DEVICE_FN Place()
        : lane(__shfl_sync(~0U, threadIdx.x % LANES, threadIdx.x % LANES)),
          first_row(__shfl_sync(~0U, threadIdx.x, 0)),
          warp((blockIdx.x * blockDim.x + first_row) / LANES) {}
};

// For numbers of N words. A multiprocessor's registers are shared among Threads threads.
template <int N, int Threads>
__global__ void __launch_bounds__(Threads, 1) ladder(const __grid_constant__ ecm_launch launch) {
    Place at;
    if (at.warp < launch.warp_count)
        run_stage1(launch, launch.warps[at.warp], reinterpret_cast<Row<N> *>(shared) + at.first_row,
                   int(at.lane % LANES));
}

template <int N, int Threads>
__global__ void __launch_bounds__(Threads, 1) stage2(const __grid_constant__ ecm_launch launch) {
    Place at;
    if (at.warp < launch.warp_count)
        run_stage2(launch, launch.warps[at.warp],
                   reinterpret_cast<Slot<N> *>(launch.tables) + size_t{at.warp} * launch.slots,
                   reinterpret_cast<Row<N> *>(shared) + at.first_row, int(at.lane % LANES));
}

template <int N, int Threads>
static ecm_gpu_kernel kernel() {
    return {{reinterpret_cast<const void *>(ladder<N, Threads>),
             reinterpret_cast<const void *>(stage2<N, Threads>)},
            sizeof(Row<N>)};
}

} // namespace ecm

ecm_gpu_kernel ecm_gpu_kernel_of(unsigned width) {
    using ecm::kernel;
    const ecm_gpu_kernel kernels[ECM_WIDTHS] = {
        kernel<8, 1024>(), kernel<12, 640>(), kernel<16, 512>(), kernel<24, 384>(),
        kernel<32, 384>(), kernel<48, 256>(), kernel<64, 256>(),
    };
    return kernels[ecm_width_index(width)];
}
