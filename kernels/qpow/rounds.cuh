// The stages that every QPoW GPU kernel shares: a nonce's way in, the full rounds, the way out.
// docs/internals/kernels.md walks through them.
#pragma once

#include <cmath>
#include <cstring>

#include "kernels/goldilocks/field.cuh"
#include "kernels/qpow/plan.h"

namespace qpow {

constexpr int WIDTH = POSEIDON2_WIDTH;

using State = uint64_t[WIDTH];

// A kernel's argument. It lies in constant memory, where rolled loops can index it.
struct Arguments {
    qpow_plan plan;
    qpow_schedule schedule;

    explicit Arguments(const launch *work)
        : plan(qpow_make_plan(work)), schedule(*qpow_get_schedule()) {
        for (auto &round : schedule.full)
            for (uint64_t &addend : round)
                addend = gl_sub(addend, gl::SPLIT_BIAS);
    }
};

// Words 6 and 7 of a nonce. The counter is big-endian, and the sponge reads little-endian words.
DEVICE_FN uint64_t last_words(const qpow_plan &plan, uint32_t index) {
    return swap_bytes(plan.counter + index * plan.stride);
}

// The first S-boxes' inputs.
template <bool Exact>
DEVICE_FN void load_nonce(const qpow_plan &plan, uint32_t index, State &state) {
    constexpr uint32_t WEIGHTS6[] = {QPOW_WORD6_WEIGHTS}, WEIGHTS7[] = {QPOW_WORD7_WEIGHTS};
    uint64_t words = last_words(plan, index);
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

// A Mixer applies E over the integers, to one half of every lane. E multiplies by 28 at most.

// In 37 additions of up to three terms.
struct IntegerMixer {
    static DEVICE_FN void mix(State &x) {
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
};

// In 47 FP64 instructions, on a pipe that is otherwise idle. The bits of an integer below 2^52 are
// a subnormal double, and the bits of a sum of those are the integers' sum: nothing is converted,
// and nothing rounds.
struct DoubleMixer {
    static DEVICE_FN void mix(State &words) {
        double x[WIDTH];
        memcpy(x, words, sizeof x);
        UNROLLED
        for (int group = 0; group < WIDTH; group += 4) {
            double a = x[group], b = x[group + 1], c = x[group + 2], d = x[group + 3];
            double ab = a + b, cd = c + d, sum = ab + cd, sum_b = sum + b, sum_d = sum + d;
            x[group] = sum_b + ab;
            x[group + 1] = fma(c, 2.0, sum_b);
            x[group + 2] = sum_d + cd;
            x[group + 3] = fma(a, 2.0, sum_d);
        }
        UNROLLED
        for (int k = 0; k < 4; k++) {
            double column = x[k] + x[4 + k] + x[8 + k];
            x[k] += column;
            x[4 + k] += column;
            x[8 + k] += column;
        }
        memcpy(words, x, sizeof x);
    }
};

template <class Mixer>
DEVICE_FN void external_layer(SplitState &x) {
    Mixer::mix(x.low);
    Mixer::mix(x.high);
}

template <bool Exact>
DEVICE_FN void join_lanes(const SplitState &x, State &state) {
    UNROLLED
    for (int i = 0; i < WIDTH; i++)
        state[i] = gl::join<Exact>({x.low[i], x.high[i]});
}

// The hash's top 64 bits. `Rounds` is a Mixer that also has:
//
//     begin<Exact>(index, state)        returns a full round's number, and sets its S-boxes' inputs
//     partial_rounds<Exact>(x, state)   goes from the fourth full round's S-boxes to the fifth's
template <bool Exact, class Rounds>
DEVICE_FN uint64_t top_word(const qpow_schedule &schedule, uint32_t index, Rounds &rounds) {
    State state;
    ROLLED
    for (int round = rounds.template begin<Exact>(index, state);; round++) {
        SplitState x = sbox_layer<Exact>(state, schedule.full[round]);
        if (round % 8 == 3) {
            rounds.template partial_rounds<Exact>(x, state);
        } else if (round == 7) {
            // One permutation's last E and the next one's first, with no reduction between.
            external_layer<Rounds>(x);
            external_layer<Rounds>(x);
            UNROLLED
            for (int i = 0; i < WIDTH; i++)
                state[i] = gl::join_wide<Exact>(x.low[i], x.high[i]);
        } else if (round == QPOW_FULL_ROUNDS - 1) {
            external_layer<Rounds>(x); // The compiler keeps only row 0.
            return swap_bytes(gl::canonical(gl::join<Exact>({x.low[0], x.high[0]})));
        } else {
            external_layer<Rounds>(x);
            join_lanes<Exact>(x, state);
        }
    }
}

} // namespace qpow
