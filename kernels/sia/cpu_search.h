// The CPU kernel, with a nonce in each vector lane. A file per instruction set includes it.
#pragma once

#include "kernels/sia/kernels.h"
#include "kernels/sia/plan.h"
#include "kernels/vector.h"

// The digest's first word, for the nonces from index `first` on. Once the rounds are unrolled, the
// compiler drops the message's zeros, and all of the last round that this word does not need.
VECTOR_FN vector first_word(const struct sia_plan *plan, uint32_t first) {
    vector v[BLAKE_WORDS], m[BLAKE_WORDS];
    VECTOR_UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++) {
        v[i] = vector_all(plan->midstate[i]);
        m[i] = vector_all(i < SIA_HEADER_WORDS ? plan->message[i] : 0);
    }
    m[SIA_NONCE_WORD] += vector_steps(first, plan->stride);
    VECTOR_UNROLLED
    for (int round = 0; round < SIA_ROUNDS; round++) {
        VECTOR_UNROLLED
        for (int half = 0; half < BLAKE_HALVES; half++)
            if (!SIA_IS_IN_MIDSTATE(round, half))
                SIA_HALF(v, m, round, half);
    }
    return SIA_CHAIN0 ^ v[0] ^ v[8];
}

void SIA_CPU_SEARCH(const struct launch *launch, uint32_t first, uint32_t end, struct hits *hits) {
    struct sia_plan plan = sia_make_plan(launch);
    for (uint32_t index = first; index < end; index += VECTOR_LANES) {
        vector words = first_word(&plan, index);
        for (uint32_t lane = 0; lane < VECTOR_LANES; lane++)
            if (__builtin_bswap64(words[lane]) <= plan.bound && index + lane < end)
                hits_add(hits, index + lane);
    }
}
