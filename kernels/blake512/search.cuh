// BLAKE-512 of a header on a GPU, as far as a search needs it.
#pragma once

#include <cstring>

#include "kernels/blake512/rounds.cuh"

namespace blake512 {

struct Arguments {
    blake512_plan plan;
    // Each half's message word XOR its constant, for a nonce of zero. The last six rounds have
    // copies of their own, or the compiler would keep the first six's in registers for them.
    uint64_t addends[BLAKE512_ROUNDS][BLAKE_HALVES];

    explicit Arguments(const launch *work) : plan(blake512_make_plan(work)) {
        Words m = {};
        memcpy(m, plan.header, sizeof plan.header);
        for (int round = 0; round < BLAKE512_ROUNDS; round++)
            for (int half = 0; half < BLAKE_HALVES; half++)
                addends[round][half] = BLAKE512_ADDEND(m, round, half);
    }
};

DEVICE_FN uint64_t addend(const Arguments &args, uint32_t swapped_nonce, int round, int half) {
    int word = blake::sigma(round, half);
    if (word >= BLAKE512_HEADER_WORDS)
        return addend(BLAKE512_PADDING(word, BLAKE512_HEADER_WORDS), round, half);
    return args.addends[round][half] ^ (word == BLAKE512_NONCE_WORD ? swapped_nonce : 0);
}

// The digest's first word. The compiler drops all of the last round that it does not need.
template <blake::Turns How>
DEVICE_FN uint64_t top_word(const Arguments &args, uint32_t index) {
    Words v;
    UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++)
        v[i] = args.plan.midstate[i];
    uint32_t swapped_nonce = hi(swap_bytes(args.plan.start + index * args.plan.stride));
    UNROLLED
    for (int round = 0; round < BLAKE512_ROUNDS; round++) {
        UNROLLED
        for (int half = 0; half < BLAKE_HALVES; half++)
            if (round > 0 || half == BLAKE512_NONCE_WORD)
                blake::mix_half<How>(v, half, addend(args, swapped_nonce, round, half),
                                     b_turn(half));
    }
    return iv(0) ^ v[0] ^ v[8];
}

} // namespace blake512
