// What BLAKE-512 and BLAKE2b have in common. The state is sixteen words, and a round is eight
// mixes of four of them: the columns, then the diagonals. Each half of a mix takes a message word.
#pragma once

#include <stdint.h>

enum { BLAKE_WORDS = 16, BLAKE_MIXES = 8, BLAKE_HALVES = 16 };

// The tables are lists, as device code needs copies of its own.
#define BLAKE_IV                                                                                   \
    0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,                \
        0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179

// clang-format off
#define BLAKE_QUADS                                                                                \
    {0, 4,  8, 12}, {1, 5,  9, 13}, {2, 6, 10, 14}, {3, 7, 11, 15},                                \
    {0, 5, 10, 15}, {1, 6, 11, 12}, {2, 7,  8, 13}, {3, 4,  9, 14}

// The message word of each half in a round. The order repeats after ten rounds.
#define BLAKE_SIGMA                                                                                \
    { 0,  1,  2,  3,  4,  5,  6,  7,  8,  9, 10, 11, 12, 13, 14, 15},                              \
    {14, 10,  4,  8,  9, 15, 13,  6,  1, 12,  0,  2, 11,  7,  5,  3},                              \
    {11,  8, 12,  0,  5,  2, 15, 13, 10, 14,  3,  6,  7,  1,  9,  4},                              \
    { 7,  9,  3,  1, 13, 12, 11, 14,  2,  6,  5, 10,  4,  0, 15,  8},                              \
    { 9,  0,  5,  7,  2,  4, 10, 15, 14,  1, 11, 12,  6,  8,  3, 13},                              \
    { 2, 12,  6, 10,  0, 11,  8,  3,  4, 13,  7,  5, 15, 14,  1,  9},                              \
    {12,  5,  1, 15, 14, 13,  4, 10,  0,  7,  6,  3,  9,  2,  8, 11},                              \
    {13, 11,  7, 14, 12,  1,  3,  9,  5,  0, 15,  4,  8,  6,  2, 10},                              \
    { 6, 15, 14,  9, 11,  3,  0,  8, 12,  2, 13,  7,  1,  4, 10,  5},                              \
    {10,  2,  8,  4,  7,  6,  1,  5, 15, 11,  9, 14,  3, 12, 13,  0}
// clang-format on

static const uint64_t blake_iv[] = {BLAKE_IV};
static const uint8_t blake_quads[BLAKE_MIXES][4] = {BLAKE_QUADS};
static const uint8_t blake_sigma[10][BLAKE_HALVES] = {BLAKE_SIGMA};

#define BLAKE_TURN(x, bits) ((x) >> (bits) | (x) << (64 - (bits)))

// One of a round's sixteen halves, on words or on vectors of them. The two hashes differ in how
// far b turns.
#define BLAKE_HALF(v, half, addend, b_turn)                                                        \
    do {                                                                                           \
        const uint8_t *quad = blake_quads[(half) / 2];                                             \
        const int a = quad[0], b = quad[1], c = quad[2], d = quad[3];                              \
        (v)[a] += (v)[b] + (addend);                                                               \
        (v)[d] = BLAKE_TURN((v)[d] ^ (v)[a], (half) % 2 ? 16 : 32);                                \
        (v)[c] += (v)[d];                                                                          \
        (v)[b] = BLAKE_TURN((v)[b] ^ (v)[c], b_turn);                                              \
    } while (0)
