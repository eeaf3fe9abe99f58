// All of a Sia search that the host can work out ahead. Every kernel, CPU or GPU, starts here.
#pragma once

#include "kernels/kernel.h"
#include "kernels/sia/hash.h"

#ifdef __cplusplus
extern "C" {
#endif

// Three of the first round's four columns are the same for every nonce.
#define SIA_IS_IN_MIDSTATE(round, half)                                                            \
    ((round) == 0 && (half) < BLAKE_HALVES / 2 && (half) / 2 != SIA_NONCE_WORD / 2)

struct sia_plan {
    uint64_t midstate[BLAKE_WORDS]; // After those three columns.
    uint64_t message[BLAKE_WORDS];  // With the launch's first nonce.
    uint64_t stride;
    uint64_t bound; // A hit's top 64 bits are at most this.
    uint32_t count;
};

struct sia_plan sia_make_plan(const struct launch *launch);

#ifdef __cplusplus
}
#endif
