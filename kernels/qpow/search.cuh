// What every QPoW kernel has around its rounds: the loop over nonces, and the launch.
#pragma once

#include "kernels/qpow/kernels.h"

#include "kernels/qpow/rounds.cuh"

namespace qpow {

constexpr unsigned GROUP = 128; // A warp for each of a multiprocessor's four schedulers.

// A whole block goes round together, as the tensor cores need every thread of a group.
template <bool Exact, class Rounds>
DEVICE_FN void search(const Arguments &args, Rounds rounds, hits *record) {
    for (uint32_t first = blockIdx.x * blockDim.x; first < args.plan.count;
         first += gridDim.x * blockDim.x) {
        uint32_t index = first + threadIdx.x;
        if (top_word<Exact>(args.schedule, index, rounds) <= args.plan.bound &&
            index < args.plan.count)
            record_hit(record, index);
    }
}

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

template <class Args, Kernel<Args> Mining, Kernel<Args> Exact>
constexpr gpu_kernel kernel(const char *name) {
    return {name, entry<Args, Mining, Exact>, enqueue<Args, Mining, Exact>, GROUP};
}

} // namespace qpow
