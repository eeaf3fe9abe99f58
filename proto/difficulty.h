// A difficulty is the expected number of hashes per solution. A network's can be as wide as a hash.
#pragma once

#include "common/error.h"
#include "kernels/algo.h"

#define SHARE_DIFFICULTY_MAX (UINT64_C(1) << 62)

struct difficulty {
    char decimal[160];
    uint64_t capped;          // The same number, or UINT64_MAX if it is larger.
    uint8_t target[HASH_MAX]; // floor((2^n - 1) / difficulty), for a hash of n bits
};

// For a number of at least 1.
struct difficulty difficulty_of(const struct algo *algo, uint64_t number);

// For grinding, where 1 to n leading bits of the hash must be zero. The target is 2^(n - bits), one
// more than the difficulty 2^bits would give. For n bits the difficulty is 2^n - 1.
struct difficulty difficulty_of_bits(const struct algo *algo, unsigned bits);

// For a node's own target, which is kept as it is. Fails for a target of zero.
MUST_USE bool difficulty_of_target(const struct algo *algo, const uint8_t *target,
                                   struct difficulty *difficulty);

// Accepts decimal digits for a number from 1 to 2^n - 1.
MUST_USE bool difficulty_parse(const struct algo *algo, const char *text,
                               struct difficulty *difficulty, struct error *error);
