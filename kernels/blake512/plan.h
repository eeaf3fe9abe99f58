// All of a search over BLAKE-512 headers that the host can work out ahead. Every kernel, CPU or
// GPU, starts here.
#pragma once

#include "kernels/blake512/hash.h"
#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

struct blake512_plan {
    // After the first round, but for the one half that takes the nonce. It can come last, as the
    // other diagonals share no word with it.
    uint64_t midstate[BLAKE_WORDS];
    uint64_t header[BLAKE512_HEADER_WORDS]; // With a nonce of zero.
    uint64_t bound;                         // A hit's top 64 bits are at most this.
    uint32_t start, stride, count;          // Nonce i is start + i * stride.
};

struct blake512_plan blake512_make_plan(const struct launch *launch);

#ifdef __cplusplus
}
#endif
