// JH-512 of 64 bytes, bit-sliced. The state is eight rows of 128 bits, and x[2 * row + half] is
// half of one.
#pragma once

#include "kernels/quark/jh_constants.h"

// The file that includes this one defines these two: jh.c as specified, and jh.cuh for a GPU.

// The S-boxes and the linear layer, on one half of every row.
QUARK_FN void jh_mix(uint64_t *x, uint64_t even_constant, uint64_t odd_constant);

// Exchanges neighbouring groups of 1, 2, 4, 8, 16 or 32 bits.
QUARK_FN uint64_t jh_exchange(uint64_t x, int bits);

// The exchanges repeat after seven rounds.
QUARK_FN void jh_seven_rounds(uint64_t x[JH_WORDS], const uint64_t constants[7][4]) {
    QUARK_UNROLLED
    for (int round = 0; round < 7; round++) {
        jh_mix(&x[0], constants[round][0], constants[round][2]);
        jh_mix(&x[1], constants[round][1], constants[round][3]);
        QUARK_UNROLLED
        for (int i = 2; i < JH_WORDS; i += 4) {
            uint64_t low = x[i], high = x[i + 1];
            x[i] = round < 6 ? jh_exchange(low, 1 << round) : high;
            x[i + 1] = round < 6 ? jh_exchange(high, 1 << round) : low;
        }
    }
}

// Two blocks: the message, then its padding.
QUARK_FN void jh_hash(uint64_t words[QUARK_WORDS]) {
    uint64_t x[JH_WORDS];
    QUARK_UNROLLED
    for (int i = 0; i < JH_WORDS; i++)
        x[i] = jh_iv[i];
    QUARK_ROLLED
    for (int block = 0; block < 2; block++) {
        QUARK_UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++)
            x[i] ^= words[i];
        QUARK_ROLLED
        for (int round = 0; round < JH_ROUNDS; round += 7)
            jh_seven_rounds(x, &jh_constants[round]);
        QUARK_UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++) {
            x[QUARK_WORDS + i] ^= words[i];
            words[i] = i == 0 ? 0x80 : i == 7 ? UINT64_C(2) << 48 : 0;
        }
    }
    QUARK_UNROLLED
    for (int i = 0; i < QUARK_WORDS; i++)
        words[i] = x[QUARK_WORDS + i];
}
