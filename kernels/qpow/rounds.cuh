// The stages that every QPoW GPU kernel shares: a nonce's way in, the full rounds, the way out.
// docs/kernels.md walks through them.
#pragma once

#include "kernels/goldilocks/field.cuh"
#include "kernels/qpow/plan.h"

namespace qpow {

constexpr int WIDTH = POSEIDON2_WIDTH;

using State = uint64_t[WIDTH];

// A kernel's argument. It lies in constant memory, so rolled loops read it at no cost in registers.
struct Arguments {
    qpow_plan plan;
    qpow_schedule schedule;
};

inline Arguments arguments(const launch *search) {
    Arguments result = {qpow_make_plan(search), *qpow_get_schedule()};
    for (auto &round : result.schedule.full)
        for (uint64_t &addend : round)
            addend = gl_sub(addend, gl::SPLIT_BIAS);
    return result;
}

// The first S-boxes' inputs. The counter is big-endian, and the sponge reads little-endian words.
template <bool Exact>
DEVICE_FN void load_nonce(const qpow_plan &plan, uint32_t index, State &state) {
    constexpr uint32_t WEIGHTS6[] = {QPOW_WORD6_WEIGHTS}, WEIGHTS7[] = {QPOW_WORD7_WEIGHTS};
    uint64_t words = swap_bytes(plan.counter + index * plan.stride);
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
        uint64_t moved = uint64_t(lo(words)) * WEIGHTS6[i] + uint64_t(hi(words)) * WEIGHTS7[i];
        state[i] = gl::join<Exact>({moved + lo(plan.prestate[i]), hi(plan.prestate[i])});
    }
}

// A state between the S-boxes and E: every lane in halves.
struct SplitState {
    uint64_t low[WIDTH], high[WIDTH];
};

template <bool Exact>
DEVICE_FN SplitState sbox_layer(const State &state, const State &addends) {
    SplitState result;
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
        gl::Halves halves = gl::split(gl::pow7<Exact>(state[i], addends[i]));
        result.low[i] = halves.low;
        result.high[i] = halves.high;
    }
    return result;
}

// E over the integers, in 37 additions of up to three terms. It multiplies by 28 at most.
DEVICE_FN void mix(State &x) {
    UNROLLED
    for (int group = 0; group < WIDTH; group += 4) {
        uint64_t a = x[group], b = x[group + 1], c = x[group + 2], d = x[group + 3];
        uint64_t abc = add3(a, b, c), sum_b = add3(abc, b, d), sum_d = add3(abc, d, d);
        x[group] = add3(sum_b, a, b);
        x[group + 1] = add3(sum_b, c, c);
        x[group + 2] = add3(sum_d, c, d);
        x[group + 3] = add3(sum_d, a, a);
    }
    UNROLLED
    for (int k = 0; k < 4; k++) {
        uint64_t column = add3(x[k], x[4 + k], x[8 + k]);
        x[k] += column;
        x[4 + k] += column;
        x[8 + k] += column;
    }
}

template <bool Exact>
DEVICE_FN void external_layer(SplitState x, State &state) {
    mix(x.low);
    mix(x.high);
    UNROLLED
    for (int i = 0; i < WIDTH; i++)
        state[i] = gl::join<Exact>({x.low[i], x.high[i]});
}

// The E that opens the second permutation.
template <bool Exact>
DEVICE_FN void external_layer(State &state) {
    SplitState x;
    UNROLLED
    for (int i = 0; i < WIDTH; i++) {
        x.low[i] = lo(state[i]);
        x.high[i] = hi(state[i]);
    }
    external_layer<Exact>(x, state);
}

// The hash's top 64 bits, from row 0 of the last E.
template <bool Exact>
DEVICE_FN uint64_t top_word(SplitState x) {
    mix(x.low);
    mix(x.high);
    return swap_bytes(gl::canonical(gl::join<Exact>({x.low[0], x.high[0]})));
}

} // namespace qpow
