// Grinding's hash on a GPU.
#pragma once

#include "kernels/rpx/permute.cuh"
#include "kernels/rpx/plan.h"

namespace rpx {

struct Arguments {
    rpx_plan plan;

    explicit Arguments(const launch *work) : plan(rpx_make_plan(work)) {}
};

// sum + weight * x
DEVICE_FN gl::Halves weigh(gl::Halves sum, uint32_t weight, uint64_t x) {
    return {sum.low + wide(lo(x), weight), sum.high + wide(hi(x), weight)};
}

template <bool Fp64 = HAS_QUICK_FP64>
DEVICE_FN uint64_t grind_hash(const rpx_plan &plan, uint32_t index, const rpx_roots *roots) {
    uint64_t nonce = plan.start + index * plan.stride;
    SplitState prestate = split(plan.prestate);
    State state;
    UNROLLED
    for (int i = 0; i < RPX_WIDTH; i++)
        state[i] = gl::join_small(weigh(prestate.lane[i], plan.nonce_weights[i], nonce));
    ROLLED
    for (int k = 0;;) {
        finish_pair<Fp64>(state, k, roots);
        if (++k == PAIRS)
            break;
        open_pair<Fp64>(state, k);
    }
    gl::Halves sum = {lo(plan.output_key), hi(plan.output_key)};
    UNROLLED
    for (int i = 0; i < RPX_WIDTH; i++)
        sum = weigh(sum, plan.output_weights[i], state[i]);
    uint64_t output = gl::canonical(gl::join_small(sum));
    return plan.reverse ? reverse_bits(output) : output;
}

} // namespace rpx
