#include "kernels/ecm/thread.cuh"

namespace ecm {

// Calls `run` with the thread's warp, that warp's shared memory, and its lane.
template <int N, class Run>
DEVICE_FN void in_warp(const ecm_launch &launch, Run run) {
    extern __shared__ Words<4> shared[];
    // The shuffles keep the compiler from working out every address again for each product.
    uint32_t lane = __shfl_sync(~0U, threadIdx.x % LANES, threadIdx.x % LANES);
    uint32_t first_row = __shfl_sync(~0U, threadIdx.x, 0);
    uint32_t warp = (blockIdx.x * blockDim.x + first_row) / LANES;
    if (warp < launch.warp_count)
        run(warp, reinterpret_cast<Row<N> *>(shared) + first_row, int(lane % LANES));
}

// For numbers of N words. A multiprocessor's registers are shared among Threads threads.
template <int N, int Threads>
__global__ void __launch_bounds__(Threads, 1) ladder(const __grid_constant__ ecm_launch launch) {
    in_warp<N>(launch, [&](uint32_t warp, Row<N> *rows, int lane) {
        run_stage1(launch, launch.warps[warp], rows, lane);
    });
}

template <int N, int Threads>
__global__ void __launch_bounds__(Threads, 1) stage2(const __grid_constant__ ecm_launch launch) {
    in_warp<N>(launch, [&](uint32_t warp, Row<N> *rows, int lane) {
        Slot<N> *table = reinterpret_cast<Slot<N> *>(launch.tables) + size_t{warp} * launch.slots;
        run_stage2(launch, launch.warps[warp], table, rows, lane);
    });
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
