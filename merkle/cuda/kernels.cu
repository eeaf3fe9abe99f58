#include "merkle/cuda/kernels.h"

#include "merkle/cuda/bodies.cuh"

namespace merkle {

// A block has a warp for each of a multiprocessor's schedulers. Larger ones leave the last wave
// uneven, and gain nothing elsewhere.
constexpr unsigned BLOCK = 128, BLOCKS_RESIDENT = 6;
constexpr unsigned TAIL_BLOCK = MERKLE_TAIL_NODES / 2 * TEAM;

// A multiprocessor finishes this many teams sooner than it does one block of single threads.
constexpr unsigned TEAMS_PER_MULTIPROCESSOR = 96;

// These last as long as the context, and begin again as zeros if the caller resets the device.
static __device__ rpx_roots roots;
static __device__ bool roots_are_loaded;

static DEVICE_FN uint32_t thread_in_grid() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}

static __global__ void __launch_bounds__(BLOCK, BLOCKS_RESIDENT)
    sponges_by_threads(const __grid_constant__ merkle_sponges sponges) {
    hash_by_threads(sponges, thread_in_grid(), &roots);
}

static __global__ void __launch_bounds__(BLOCK)
    sponges_by_teams(const __grid_constant__ merkle_sponges sponges) {
    hash_by_teams(sponges, thread_in_grid(), &roots);
}

static __global__ void __launch_bounds__(TAIL_BLOCK)
    tail(adit_merkle_node *nodes, uint32_t finished) {
    finish_tree(nodes, finished, threadIdx.x, TAIL_BLOCK, &roots);
}

// Unlike <<<>>>, this gives the launch's own error, and not one left by an earlier call.
template <class... Args>
static cudaError_t enqueue(merkle_queue queue, void (*kernel)(Args...), uint64_t threads,
                           unsigned block, Args... args) {
    void *pointers[] = {&args...};
    auto blocks = unsigned((threads + block - 1) / block);
    return cudaLaunchKernel(kernel, blocks, block, pointers, 0, queue.stream);
}

static bool is_narrow(merkle_queue queue, uint64_t count) {
    return count <= uint64_t(queue.multiprocessors) * TEAMS_PER_MULTIPROCESSOR;
}

} // namespace merkle

using namespace merkle;

// Callers that race here write the same bytes. In each one's stream the flag follows the table.
cudaError_t merkle_load_table(cudaStream_t stream) {
    static const bool yes = true;
    bool loaded = false;
    cudaError_t code = cudaMemcpyFromSymbolAsync(&loaded, roots_are_loaded, sizeof loaded, 0,
                                                 cudaMemcpyDeviceToHost, stream);
    if (code != cudaSuccess || (code = cudaStreamSynchronize(stream)) != cudaSuccess || loaded)
        return code;
    code = cudaMemcpyToSymbolAsync(roots, rpx_get_roots(), sizeof roots, 0, cudaMemcpyHostToDevice,
                                   stream);
    if (code == cudaSuccess)
        code = cudaMemcpyToSymbolAsync(roots_are_loaded, &yes, sizeof yes, 0,
                                       cudaMemcpyHostToDevice, stream);
    return code == cudaSuccess ? cudaStreamSynchronize(stream) : code;
}

cudaError_t merkle_launch_sponges(merkle_queue queue, merkle_sponges sponges) {
    return is_narrow(queue, sponges.count)
               ? enqueue(queue, sponges_by_teams, sponges.count * TEAM, BLOCK, sponges)
               : enqueue(queue, sponges_by_threads, sponges.count, BLOCK, sponges);
}

cudaError_t merkle_launch_tail(merkle_queue queue, adit_merkle_node *nodes, uint32_t finished) {
    return enqueue(queue, tail, TAIL_BLOCK, TAIL_BLOCK, nodes, finished);
}
