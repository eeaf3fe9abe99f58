// Sia's hash on a GPU, as far as a search needs it.
#pragma once

#include "kernels/blake.cuh"
#include "kernels/sia/plan.h"

namespace sia {

struct Arguments {
    sia_plan plan;

    explicit Arguments(const launch *work) : plan(sia_make_plan(work)) {}
};

DEVICE_FN uint64_t addend(const sia_plan &plan, uint64_t nonce, int round, int half) {
    int word = blake::sigma(round, half);
    return word == SIA_NONCE_WORD ? nonce : word < SIA_HEADER_WORDS ? plan.message[word] : 0;
}

// The top 64 bits of the hash. The compiler drops all of the last round that they do not need.
DEVICE_FN uint64_t top_word(const Arguments &args, uint32_t index) {
    const sia_plan &plan = args.plan;
    blake::Words v;
    UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++)
        v[i] = plan.midstate[i];
    uint64_t nonce = plan.message[SIA_NONCE_WORD] + index * plan.stride;
    UNROLLED
    for (int round = 0; round < SIA_ROUNDS; round++) {
        UNROLLED
        for (int half = 0; half < BLAKE_HALVES; half++)
            if (!SIA_IS_IN_MIDSTATE(round, half))
                blake::mix_half<blake::Turns::DOTS>(v, half, addend(plan, nonce, round, half),
                                                    half % 2 ? 63 : 24);
    }
    return swap_bytes(SIA_CHAIN0 ^ v[0] ^ v[8]);
}

} // namespace sia
