// The scalar kernel's body: one nonce a thread, on the integer pipes alone.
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

template <bool Exact>
DEVICE_FN uint64_t scalar_top_word(const Arguments &args, uint32_t index) {
    State state;
    load_nonce<Exact>(args.plan, index, state);
    ROLLED
    for (int round = 0;; round++) {
        SplitState split = sbox_layer<Exact>(state, args.schedule.full[round]);
        if (round == QPOW_FULL_ROUNDS - 1)
            return top_word<Exact>(split);
        external_layer<Exact>(split, state);
        if (round == 7) {
            external_layer<Exact>(state);
        } else if (round % 8 == 3) {
            ROLLED
            for (uint64_t addend : args.schedule.partial) {
                state[0] = gl::reduce<Exact>(gl::pow7<Exact>(state[0], addend));
                internal_layer<Exact, POSEIDON2_DIAGONAL>(state);
            }
        }
    }
}

} // namespace qpow
