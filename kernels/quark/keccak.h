// Keccak-512 of 64 bytes, with the original padding and not SHA-3's.
#pragma once

#include "kernels/quark/word.h"

enum { KECCAK_LANES = 25, KECCAK_ROUNDS = 24 };

QUARK_TABLE uint64_t keccak_constants[KECCAK_ROUNDS] = {
    0x0000000000000001, 0x0000000000008082, 0x800000000000808a, 0x8000000080008000,
    0x000000000000808b, 0x0000000080000001, 0x8000000080008081, 0x8000000000008009,
    0x000000000000008a, 0x0000000000000088, 0x0000000080008009, 0x000000008000000a,
    0x000000008000808b, 0x800000000000008b, 0x8000000000008089, 0x8000000000008003,
    0x8000000000008002, 0x8000000000000080, 0x000000000000800a, 0x800000008000000a,
    0x8000000080008081, 0x8000000000008080, 0x0000000080000001, 0x8000000080008008,
};

QUARK_FN void keccak_round(uint64_t a[KECCAK_LANES], uint64_t constant) {
    static const int rho[KECCAK_LANES] = {0,  1,  62, 28, 27, 36, 44, 6,  55, 20, 3,  10, 43,
                                          25, 39, 41, 45, 15, 21, 8,  18, 2,  61, 56, 14};
    uint64_t parity[5], b[KECCAK_LANES];
    QUARK_UNROLLED
    for (int x = 0; x < 5; x++)
        parity[x] = xor3(xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
    QUARK_UNROLLED
    for (int i = 0; i < KECCAK_LANES; i++) {
        int x = i % 5, y = i / 5;
        uint64_t lane = xor3(a[i], parity[(x + 4) % 5], rol64(parity[(x + 1) % 5], 1));
        b[y + (2 * x + 3 * y) % 5 * 5] = rol64(lane, rho[i]);
    }
    QUARK_UNROLLED
    for (int i = 0; i < KECCAK_LANES; i++) {
        int row = i - i % 5;
        a[i] = b[i] ^ (~b[row + (i + 1) % 5] & b[row + (i + 2) % 5]);
    }
    a[0] ^= constant;
}

QUARK_FN void keccak512(uint64_t words[QUARK_WORDS]) {
    uint64_t a[KECCAK_LANES];
    QUARK_UNROLLED
    for (int i = 0; i < KECCAK_LANES; i++)
        a[i] = i < QUARK_WORDS ? words[i] : i == QUARK_WORDS ? 0x8000000000000001 : 0;
    QUARK_ROLLED
    for (int round = 0; round < KECCAK_ROUNDS; round++)
        keccak_round(a, keccak_constants[round]);
    QUARK_UNROLLED
    for (int i = 0; i < QUARK_WORDS; i++)
        words[i] = a[i];
}
