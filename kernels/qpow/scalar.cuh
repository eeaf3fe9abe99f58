// The scalar kernel's partial rounds, on the integer pipes alone.
#pragma once

#include "kernels/qpow/rounds.cuh"

namespace qpow {

// I. The sum stays in halves, which the multiplications take as their addends.
template <bool Exact, uint64_t... Diagonal>
DEVICE_FN void internal_layer(State &state) {
    gl::Halves sum = {lo(state[1]), hi(state[1])};
    UNROLLED
    for (int i = 2; i < WIDTH; i += 2) {
        sum.low = add3(sum.low, lo(state[i]), lo(state[i + 1]));
        sum.high = add3(sum.high, hi(state[i]), hi(state[i + 1]));
    }
    // Lane 0 comes last, so that the rest need not wait for its S-box.
    sum.low += lo(state[0]);
    sum.high += hi(state[0]);
    int i = 0;
    ((state[i] = gl::scale<Exact, Diagonal>(state[i], sum), i++), ...);
}

struct ScalarRounds : IntegerMixer {
    const Arguments &args;

    template <bool Exact>
    DEVICE_FN int begin(uint32_t index, State &state) const {
        load_nonce<Exact>(args.plan, index, state);
        return 0;
    }

    template <bool Exact>
    DEVICE_FN void partial_rounds(SplitState x, State &state) const {
        external_layer<ScalarRounds>(x);
        join_lanes<Exact>(x, state);
        ROLLED
        for (int round = 0; round < POSEIDON2_PARTIAL; round++) {
            state[0] = gl::reduce<Exact>(gl::pow7<Exact>(state[0], args.schedule.partial[round]));
            internal_layer<Exact, POSEIDON2_DIAGONAL>(state);
        }
    }
};

} // namespace qpow
