// The RPX256 permutation for device code, exact for every input. A thread needs no other.
#pragma once

#include "kernels/goldilocks/field.cuh"
#include "kernels/rpx/constants.h"
#include "kernels/rpx/roots.h"

namespace rpx {

using State = uint64_t[RPX_WIDTH];

HIDDEN State FIRST_KEYS[] = {RPX_FIRST_KEYS}, SECOND_KEYS[] = {RPX_SECOND_KEYS};

DEVICE_FN uint64_t mul(uint64_t a, uint64_t b, uint64_t c = 0) {
    return gl::reduce<true>(gl::product(a, b, c));
}

DEVICE_FN uint64_t add(uint64_t a, uint64_t b) {
    return gl::join<true>({uint64_t(lo(a)) + lo(b), uint64_t(hi(a)) + hi(b)});
}

// x^(2^squarings) * y
DEVICE_FN uint64_t climb(uint64_t x, int squarings, uint64_t y) {
    ROLLED
    while (squarings--)
        x = gl::reduce<true>(gl::square(x));
    return mul(x, y);
}

DEVICE_FN uint64_t sbox(uint64_t x) {
    return gl::reduce<true>(gl::pow7<true>(x, 0));
}

DEVICE_FN uint64_t inverse_sbox(uint64_t x) {
    uint64_t x2 = mul(x, x), x4 = mul(x2, x2);
    uint64_t c = climb(x4, 3, x4), d = climb(c, 6, c), f = climb(climb(d, 12, d), 6, c);
    return climb(climb(climb(f, 31, f), 1, f), 2, mul(mul(x4, x2), x));
}

DEVICE_FN uint64_t inverse_sbox(uint64_t x, const rpx_roots *) {
    return inverse_sbox(x);
}

DEVICE_FN void mds_add(State &x, const State &keys) {
    constexpr uint32_t ROW[] = {RPX_MDS_ROW, RPX_MDS_ROW};
    State y;
    UNROLLED
    for (int i = 0; i < RPX_WIDTH; i++) {
        gl::Halves sum = {lo(keys[i]), hi(keys[i])};
        UNROLLED
        for (int j = 0; j < RPX_WIDTH; j++) {
            sum.low += wide(lo(x[j]), ROW[RPX_WIDTH + j - i]);
            sum.high += wide(hi(x[j]), ROW[RPX_WIDTH + j - i]);
        }
        y[i] = gl::join<true>(sum);
    }
    UNROLLED
    for (int i = 0; i < RPX_WIDTH; i++)
        x[i] = y[i];
}

struct Cubic {
    uint64_t c0, c1, c2;
};

DEVICE_FN uint64_t dot(Cubic a, uint64_t b0, uint64_t b1, uint64_t b2) {
    return mul(a.c0, b0, mul(a.c1, b1, mul(a.c2, b2)));
}

DEVICE_FN Cubic mul(Cubic a, Cubic b) {
    uint64_t b02 = add(b.c0, b.c2), b12 = add(b.c1, b.c2);
    return {dot(a, b.c0, b.c2, b.c1), dot(a, b.c1, b02, b12), dot(a, b.c2, b.c1, b02)};
}

// Takes any words, and leaves canonical ones. `roots` is rpx_get_roots(), in the device's memory.
DEVICE_FN void permute(State &state, const rpx_roots *roots) {
    ROLLED
    for (int round = 0;; round += 2) {
        mds_add(state, FIRST_KEYS[round]);
        if (round == RPX_ROUNDS - 1)
            break;
        UNROLLED
        for (uint64_t &lane : state)
            lane = sbox(lane);
        mds_add(state, SECOND_KEYS[round / 2]);
        ROLLED
        for (int first = 0; first < RPX_WIDTH; first += 3) {
            const uint64_t *keys = &FIRST_KEYS[round + 1][first];
            Cubic a = {add(inverse_sbox(state[0], roots), keys[0]),
                       add(inverse_sbox(state[1], roots), keys[1]),
                       add(inverse_sbox(state[2], roots), keys[2])};
            Cubic a3 = mul(mul(a, a), a);
            a = mul(mul(a3, a3), a);
            UNROLLED
            for (int i = 3; i < RPX_WIDTH; i++)
                state[i - 3] = state[i];
            state[9] = a.c0;
            state[10] = a.c1;
            state[11] = a.c2;
        }
    }
    UNROLLED
    for (uint64_t &lane : state)
        lane = gl::canonical(lane);
}

} // namespace rpx
