// The CPU kernel, with a nonce in each vector lane. A file per instruction set includes it.
#pragma once

#include "kernels/blake512/kernels.h"
#include "kernels/blake512/plan.h"
#include "kernels/vector.h"

// The digest's first word, for the nonces from index `first` on. Once the rounds are unrolled, the
// compiler drops all of the last that this word does not need.
VECTOR_FN vector first_word(const struct blake512_plan *plan, uint32_t first) {
    vector v[BLAKE_WORDS], m[BLAKE_WORDS];
    VECTOR_UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++) {
        v[i] = vector_all(plan->midstate[i]);
        m[i] = vector_all(i < BLAKE512_HEADER_WORDS ? plan->header[i]
                                                    : BLAKE512_PADDING(i, BLAKE512_HEADER_WORDS));
    }
    vector nonces = plan->start + vector_steps(first, plan->stride);
    for (int byte = 0; byte < 4; byte++)
        m[BLAKE512_NONCE_WORD] |= (nonces >> 8 * byte & 0xff) << 8 * (3 - byte);
    BLAKE512_HALF(v, m, 0, BLAKE512_NONCE_WORD);
    VECTOR_UNROLLED
    for (int round = 1; round < BLAKE512_ROUNDS; round++) {
        VECTOR_UNROLLED
        for (int half = 0; half < BLAKE_HALVES; half++)
            BLAKE512_HALF(v, m, round, half);
    }
    return blake_iv[0] ^ v[0] ^ v[8];
}

void BLAKE512_CPU_SEARCH(const struct launch *launch, uint32_t first, uint32_t end,
                         struct hits *hits) {
    struct blake512_plan plan = blake512_make_plan(launch);
    for (uint32_t index = first; index < end; index += VECTOR_LANES) {
        vector words = first_word(&plan, index);
        for (uint32_t lane = 0; lane < VECTOR_LANES; lane++)
            if (words[lane] <= plan.bound && index + lane < end)
                hits_add(hits, index + lane);
    }
}
