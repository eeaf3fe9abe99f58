// BLAKE-512 on a GPU, of a header and of a 64-byte input. A word here is a number: the hash reads
// and writes its bytes big-endian. The compiler drops whatever an unused word of a digest needs.
#pragma once

#include "kernels/blake.cuh"
#include "kernels/blake512/plan.h"

namespace blake512 {

using blake::Words;
using Digest = uint64_t[8];

DEVICE_FN uint64_t iv(int i) {
    constexpr uint64_t IV[] = {BLAKE_IV};
    return IV[i];
}

DEVICE_FN uint64_t constant(int i) {
    constexpr uint64_t CONSTANTS[] = {BLAKE512_CONSTANTS};
    return CONSTANTS[i];
}

DEVICE_FN void mix_half(Words &v, const Words &m, int round, int half) {
    uint64_t addend = m[blake::sigma(round, half)] ^ constant(blake::sigma(round, half ^ 1));
    blake::mix_half(v, half, addend, half % 2 ? 11 : 25);
}

DEVICE_FN void finish(Words &v, const Words &m, int first_round, Digest &digest) {
    UNROLLED
    for (int round = first_round; round < BLAKE512_ROUNDS; round++) {
        UNROLLED
        for (int half = 0; half < BLAKE_HALVES; half++)
            mix_half(v, m, round, half);
    }
    UNROLLED
    for (int i = 0; i < 8; i++)
        digest[i] = iv(i) ^ v[i] ^ v[i + 8];
}

// Of the plan's header with the launch's nonce `index`.
DEVICE_FN void hash_header(const blake512_plan &plan, uint32_t index, Digest &digest) {
    Words v, m;
    UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++) {
        v[i] = plan.midstate[i];
        m[i] =
            i < BLAKE512_HEADER_WORDS ? plan.header[i] : BLAKE512_PADDING(i, BLAKE512_HEADER_WORDS);
    }
    uint32_t nonce = plan.start + index * plan.stride;
    m[BLAKE512_NONCE_WORD] = pair(hi(swap_bytes(nonce)), hi(m[BLAKE512_NONCE_WORD]));
    mix_half(v, m, 0, BLAKE512_NONCE_WORD);
    finish(v, m, 1, digest);
}

// Of 64 bytes, in place.
DEVICE_FN void hash_digest(Digest &words) {
    Words v, m;
    UNROLLED
    for (int i = 0; i < BLAKE_WORDS; i++) {
        v[i] = i < 8 ? iv(i) : constant(i - 8);
        m[i] = i < 8 ? words[i] : BLAKE512_PADDING(i, 8);
    }
    v[12] ^= 8 * sizeof words;
    v[13] ^= 8 * sizeof words;
    finish(v, m, 0, words);
}

} // namespace blake512
