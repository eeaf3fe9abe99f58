// Skein-512-512, version 1.3, of 64 bytes.
#pragma once

#include "kernels/quark/word.h"

enum { SKEIN_SUBKEYS = 19 };

// Both arrays turn by a word with each subkey, so that a rolled loop needs no variable index.
struct skein_schedule {
    uint64_t key[QUARK_WORDS + 1], tweak[3];
};

QUARK_FN void skein_turn(uint64_t *words, int count) {
    uint64_t first = words[0];
    QUARK_UNROLLED
    for (int i = 1; i < count; i++)
        words[i - 1] = words[i];
    words[count - 1] = first;
}

QUARK_FN void skein_add_subkey(uint64_t v[QUARK_WORDS], struct skein_schedule *schedule,
                               uint32_t number) {
    QUARK_UNROLLED
    for (int i = 0; i < QUARK_WORDS; i++)
        v[i] += schedule->key[i];
    v[5] += schedule->tweak[0];
    v[6] += schedule->tweak[1];
    v[7] += number;
    skein_turn(schedule->key, QUARK_WORDS + 1);
    skein_turn(schedule->tweak, 3);
}

// The words stay where they are, and each round pairs them anew. After four they are in order.
QUARK_FN void skein_four_rounds(uint64_t v[QUARK_WORDS], int first) {
    static const int order[4][QUARK_WORDS] = {{0, 1, 2, 3, 4, 5, 6, 7},
                                              {2, 1, 4, 7, 6, 5, 0, 3},
                                              {4, 1, 6, 3, 0, 5, 2, 7},
                                              {6, 1, 0, 7, 2, 5, 4, 3}};
    static const int rotations[8][4] = {{46, 36, 19, 37}, {33, 27, 14, 42}, {17, 49, 36, 39},
                                        {44, 9, 54, 56},  {39, 30, 34, 24}, {13, 50, 10, 17},
                                        {25, 29, 39, 43}, {8, 35, 56, 22}};
    QUARK_UNROLLED
    for (int mix = 0; mix < 16; mix++) {
        int round = mix / 4, j = mix % 4, a = order[round][2 * j], b = order[round][2 * j + 1];
        v[a] += v[b];
        v[b] = rol64(v[b], rotations[first + round][j]) ^ v[a];
    }
}

QUARK_FN void threefish(uint64_t v[QUARK_WORDS], const uint64_t key[QUARK_WORDS], uint64_t position,
                        uint64_t type) {
    struct skein_schedule schedule = {{0}, {position, type, position ^ type}};
    schedule.key[QUARK_WORDS] = 0x1bd11bdaa9fc1a22;
    QUARK_UNROLLED
    for (int i = 0; i < QUARK_WORDS; i++) {
        schedule.key[i] = key[i];
        schedule.key[QUARK_WORDS] ^= key[i];
    }
    QUARK_ROLLED
    for (uint32_t subkey = 0; subkey < SKEIN_SUBKEYS - 1; subkey += 2) {
        skein_add_subkey(v, &schedule, subkey);
        skein_four_rounds(v, 0);
        skein_add_subkey(v, &schedule, subkey + 1);
        skein_four_rounds(v, 4);
    }
    skein_add_subkey(v, &schedule, SKEIN_SUBKEYS - 1);
}

// Two blocks: the message, then the zeros that ask for the output.
QUARK_FN void skein512(uint64_t words[QUARK_WORDS]) {
    uint64_t chain[QUARK_WORDS] = {0x4903adff749c51ce, 0x0d95de399746df03, 0x8fd1934127c79bce,
                                   0x9a255629ff352cb1, 0x5db62599df6ca7b0, 0xeabe394ca9d5c3f4,
                                   0x991112c71a75b523, 0xae18a40b660fcc33};
    QUARK_ROLLED
    for (int block = 0; block < 2; block++) {
        uint64_t v[QUARK_WORDS];
        QUARK_UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++)
            v[i] = words[i];
        threefish(v, chain, block ? 8 : 64, (uint64_t)(block ? 0xff : 0xf0) << 56);
        QUARK_UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++) {
            chain[i] = v[i] ^ words[i];
            words[i] = 0;
        }
    }
    QUARK_UNROLLED
    for (int i = 0; i < QUARK_WORDS; i++)
        words[i] = chain[i];
}
