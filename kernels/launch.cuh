// What GPU kernels have around their rounds: the loop over nonces, and the launch.
#pragma once

#include "kernels/device.cuh"

namespace gpu {

constexpr unsigned GROUP = 128; // A warp for each of a multiprocessor's four schedulers.

// Records each index of the plan for which `top_word` is within its bound. The barrier keeps a
// block's warps at one place in a long unrolled hash, so that they share its instruction fetches.
template <class Plan, class TopWord>
DEVICE_FN void search(const Plan &plan, hits *record, TopWord top_word) {
    ROLLED
    for (uint32_t first = blockIdx.x * blockDim.x; first < plan.count;
         first += gridDim.x * blockDim.x) {
        uint32_t index = first + threadIdx.x;
        __syncthreads();
        if (top_word(index) <= plan.bound && index < plan.count)
            record_hit(record, index);
    }
}

// Args is a kernel's argument, which the host makes from a `const launch *`.
template <class Args>
using Kernel = void (*)(Args args, const void *table, hits *record);

template <class Args, Kernel<Args> Mining, Kernel<Args> Exact>
const void *entry(bool exact) {
    return reinterpret_cast<const void *>(exact ? Exact : Mining);
}

template <class Args, Kernel<Args> Mining, Kernel<Args> Exact>
void enqueue(const launch *work, const gpu_call *call) {
    (work->exact ? Exact : Mining)<<<call->grid, call->block, call->shared_bytes, call->stream>>>(
        Args(work), call->table, call->hits);
}

// For a kernel that is always exact, and so is also its own mining form.
template <class Args, Kernel<Args> Mining, Kernel<Args> Exact = Mining>
constexpr gpu_kernel kernel(const char *name) {
    return {name, entry<Args, Mining, Exact>, enqueue<Args, Mining, Exact>, GROUP};
}

} // namespace gpu
