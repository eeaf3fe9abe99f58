// The chain of stages, and the parts of the hash that a search shares with it.
#pragma once

#include <stdbool.h>

#include "kernels/quark/word.h"

#ifdef __cplusplus
extern "C" {
#endif

enum quark_primitive { QUARK_BLAKE, QUARK_BMW, QUARK_GROESTL, QUARK_JH, QUARK_KECCAK, QUARK_SKEIN };

enum {
    QUARK_STAGES = 9,
    QUARK_COSTLY_STAGE = 2, // Counting from 0. Its side 1 is a second Grøstl.
    QUARK_TOP_WORD = 3,     // The hash is the first four words, as a little-endian number.
};

// Each stage's primitive on side 0 and on side 1. The first stage hashes the header.
QUARK_TABLE enum quark_primitive quark_chain[QUARK_STAGES][2] = {
    {QUARK_BLAKE, QUARK_BLAKE},     {QUARK_BMW, QUARK_BMW},     {QUARK_SKEIN, QUARK_GROESTL},
    {QUARK_GROESTL, QUARK_GROESTL}, {QUARK_JH, QUARK_JH},       {QUARK_BMW, QUARK_BLAKE},
    {QUARK_KECCAK, QUARK_KECCAK},   {QUARK_SKEIN, QUARK_SKEIN}, {QUARK_JH, QUARK_KECCAK},
};

// The side that a stage takes with this input.
QUARK_FN bool quark_side(const uint64_t words[QUARK_WORDS]) {
    return words[0] & 8;
}

void quark_apply(enum quark_primitive primitive, uint64_t words[QUARK_WORDS]);

// Runs the stages before the costly one, and returns whether the nonce is costly.
bool quark_begin(const uint8_t *template_bytes, uint32_t nonce, uint64_t words[QUARK_WORDS]);

// Runs the rest.
void quark_finish(uint64_t words[QUARK_WORDS]);

#ifdef __cplusplus
}
#endif
