// BLAKE-512 of a header and of a digest, in one piece of code. That is a third of the size of
// two unrolled hashes, and instructions are slow to fetch.
#pragma once

#include "kernels/blake512/rounds.cuh"
#include "kernels/quark/word.h"

namespace quark {

DEVICE_FN void blake_rounds(blake::Words &v, const blake::Words &m, int first, int end) {
    UNROLLED
    for (int round = first; round < end; round++) {
        UNROLLED
        for (int half = 0; half < BLAKE_HALVES; half++)
            blake512::mix_half(v, m, round, half);
    }
}

// Keeps the compiler from working out all the addends ahead of a loop, and spilling them.
DEVICE_FN void pin(blake::Words &m) {
    UNROLLED
    for (int i = 0; i < BLAKE512_HEADER_WORDS; i++) {
#ifdef __CUDACC__
        asm volatile("" : "+l"(m[i]));
#endif
    }
}

// Hashes the plan's header with nonce `index` if `is_header`, or else `words`.
DEVICE_FN void hash_blake(const blake512_plan &plan, bool is_header, uint32_t index,
                          uint64_t words[QUARK_WORDS]) {
    blake::Words v, m;
    UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++) {
        v[i] = i < 8 ? blake512::iv(i) : blake512::constant(i - 8);
        m[i] = i < QUARK_WORDS ? swap_bytes(words[i]) : BLAKE512_PADDING(i, QUARK_WORDS);
    }
    v[12] ^= 64 * QUARK_WORDS;
    v[13] ^= 64 * QUARK_WORDS;
    if (is_header) {
        UNROLLED
        for (int i = 0; i < BLAKE_WORDS; i++) {
            v[i] = plan.midstate[i];
            m[i] = i < BLAKE512_HEADER_WORDS ? plan.header[i]
                                             : BLAKE512_PADDING(i, BLAKE512_HEADER_WORDS);
        }
        m[BLAKE512_NONCE_WORD] =
            pair(hi(swap_bytes(plan.start + index * plan.stride)), hi(m[BLAKE512_NONCE_WORD]));
        blake512::mix_half(v, m, 0, BLAKE512_NONCE_WORD);
    }
    // Rounds 10 to 15 are a second lap of rounds 0 to 5.
    ROLLED
    for (bool again = false;; again = true) {
        pin(m);
        if (again || !is_header)
            blake_rounds(v, m, 0, 1);
        blake_rounds(v, m, 1, BLAKE512_ROUNDS - 10);
        if (again)
            break;
        blake_rounds(v, m, BLAKE512_ROUNDS - 10, 10);
    }
    UNROLLED
    for (int i = 0; i < QUARK_WORDS; i++)
        words[i] = swap_bytes(blake512::iv(i) ^ v[i] ^ v[i + 8]);
}

} // namespace quark
