// The permutation on vectors, with a state in each lane. A file per instruction set includes it.
// Each step goes across the twelve vectors, whose products overlap in a processor.
#pragma once

#include <string.h>

#include "kernels/goldilocks/vector.h"
#include "kernels/rpx/many.h"

typedef vector rpx_number;
#define RPX_MDS_FN VECTOR_FN
#define UNROLLED VECTOR_UNROLLED
#include "kernels/rpx/mds.h"

// One copy of each step keeps the code small, and quick to compile.
#define STEP static VECTOR_TARGET __attribute__((noinline))
#define ROLLED _Pragma("GCC unroll 1")

static const uint64_t first_keys[RPX_ROUNDS][RPX_WIDTH] = {RPX_FIRST_KEYS};
static const uint64_t second_keys[RPX_ROUNDS / 2][RPX_WIDTH] = {RPX_SECOND_KEYS};

STEP void mds_add(vector x[RPX_WIDTH], const uint64_t keys[RPX_WIDTH]) {
    vector halves[2][RPX_WIDTH];
    ROLLED
    for (int i = 0; i < RPX_WIDTH; i++) {
        halves[0][i] = x[i] & GL_EPSILON;
        halves[1][i] = x[i] >> 32;
    }
    ROLLED
    for (int half = 0; half < 2; half++)
        rpx_mds(halves[half]);
    ROLLED
    for (int i = 0; i < RPX_WIDTH; i++)
        x[i] = vector_join(halves[0][i] + (keys[i] & GL_EPSILON), halves[1][i] + (keys[i] >> 32));
}

// result = x^(2^squarings) * y. It may be x.
STEP void climb(vector *result, const vector *x, int squarings, const vector *y) {
    for (; squarings > 0; squarings--, x = result) {
        ROLLED
        for (int i = 0; i < RPX_WIDTH; i++)
            result[i] = vector_square(x[i]);
    }
    ROLLED
    for (int i = 0; i < RPX_WIDTH; i++)
        result[i] = vector_mul_add(x[i], y[i], vector_all(0));
}

VECTOR_FN void sbox(vector x[RPX_WIDTH]) {
    vector power[RPX_WIDTH];
    climb(power, x, 1, x);
    climb(power, power, 1, x);
    memcpy(x, power, sizeof power);
}

// In octal the exponent is ten ones, a zero, ten sixes and a seven. Names count the ones so far.
VECTOR_FN void inverse_sbox(vector x[RPX_WIDTH]) {
    vector two[RPX_WIDTH], four[RPX_WIDTH], ten[RPX_WIDTH], power[RPX_WIDTH];
    climb(two, x, 3, x);
    climb(four, two, 6, two);
    climb(ten, four, 12, four);
    climb(ten, ten, 6, two);
    climb(power, ten, 31, ten);
    climb(power, power, 1, ten);
    climb(power, power, 2, x);
    climb(power, power, 1, x);
    climb(power, power, 1, x);
    memcpy(x, power, sizeof power);
}

// One half of each coefficient of a cubic product, from that half of Karatsuba's six products.
// `bias` keeps the differences from going negative.
VECTOR_FN void combine(const vector p[6], uint64_t bias, vector c[3]) {
    c[0] = bias + p[0] + p[4] - p[1] - p[2];
    c[1] = bias + p[3] + p[4] - p[0] - 2 * p[1];
    c[2] = bias + p[5] + p[1] - p[0];
}

// x * y, in each of the four triples, where phi^3 = phi + 1. The result may be either.
STEP void cubic_mul(vector *result, const vector *x, const vector *y) {
    ROLLED
    for (int first = 0; first < RPX_WIDTH; first += 3) {
        vector lows[6], highs[6], low[3], high[3];
        ROLLED
        for (int i = 0; i < 6; i++) { // Each lane, and then each plus the next.
            vector a = x[first + i % 3], b = y[first + i % 3];
            if (i >= 3) {
                a = vector_add(a, x[first + (i + 1) % 3]);
                b = vector_add(b, y[first + (i + 1) % 3]);
            }
            vector product = vector_mul_add(a, b, vector_all(0));
            lows[i] = product & GL_EPSILON;
            highs[i] = product >> 32;
        }
        combine(lows, 4 * (GL_EPSILON + 2), low); // The two biases make 4 p.
        combine(highs, 4 * (GL_EPSILON - 1), high);
        for (int i = 0; i < 3; i++)
            result[first + i] = vector_join(low[i], high[i]);
    }
}

VECTOR_FN void add_cubic_sbox(vector x[RPX_WIDTH], const uint64_t keys[RPX_WIDTH]) {
    vector power[RPX_WIDTH];
    ROLLED
    for (int i = 0; i < RPX_WIDTH; i++)
        x[i] = vector_add(x[i], vector_all(keys[i]));
    cubic_mul(power, x, x);
    cubic_mul(power, power, x);
    cubic_mul(power, power, power);
    cubic_mul(x, power, x);
}

VECTOR_TARGET void RPX_PERMUTE_VECTORS(uint64_t (*states)[RPX_WIDTH], size_t count) {
    for (size_t first = 0; first < count; first += VECTOR_LANES) {
        size_t lanes = count - first < VECTOR_LANES ? count - first : VECTOR_LANES;
        vector x[RPX_WIDTH] = {0};
        for (size_t k = 0; k < lanes * RPX_WIDTH; k++)
            x[k % RPX_WIDTH][k / RPX_WIDTH] = states[first + k / RPX_WIDTH][k % RPX_WIDTH];
        for (int round = 0; round + 1 < RPX_ROUNDS; round += 2) {
            mds_add(x, first_keys[round]);
            sbox(x);
            mds_add(x, second_keys[round / 2]);
            inverse_sbox(x);
            add_cubic_sbox(x, first_keys[round + 1]);
        }
        mds_add(x, first_keys[RPX_ROUNDS - 1]);
        for (size_t k = 0; k < lanes * RPX_WIDTH; k++)
            states[first + k / RPX_WIDTH][k % RPX_WIDTH] =
                gl_reduce(x[k % RPX_WIDTH][k / RPX_WIDTH]);
    }
}
