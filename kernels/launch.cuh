// How a __global__ function becomes a struct gpu_kernel.
#pragma once

#include "kernels/device.cuh"

namespace gpu {

constexpr unsigned GROUP = 128; // A warp for each of a multiprocessor's four schedulers.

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

// A kernel that cuts no corners for mining has one form.
template <class Args, Kernel<Args> Mining, Kernel<Args> Exact = Mining>
constexpr gpu_kernel kernel(const char *name) {
    return {name, entry<Args, Mining, Exact>, enqueue<Args, Mining, Exact>, GROUP};
}

} // namespace gpu
