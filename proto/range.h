// Ranges of nonces. A nonce is a big-endian number of `size` bytes.
#pragma once

#include "common/error.h"
#include "kernels/algo.h"

#define RANGE_MAX ((uint64_t)INT64_MAX) // The most nonces in a range.

// Nonce i, for i below count, is start + i * stride. The stride is at least 1.
struct range {
    uint8_t start[NONCE_MAX];
    uint64_t count, stride;
};

// Writes nonce `offset`. Returns false if it is past the largest nonce of this size.
bool range_nonce(const struct range *range, size_t size, uint64_t offset, uint8_t *nonce);

// How many nonces there are from the start to the algorithm's largest, up to RANGE_MAX.
uint64_t range_room(const struct range *range, const struct algo *algo);

// Fails if the range has more nonces than there is room for, or starts past the largest.
MUST_USE bool range_check(const struct range *range, const struct algo *algo, struct error *error);

// How many nonces from `offset` on, up to the end of the range, share all but their low 64 bits.
uint64_t range_run(const struct range *range, size_t size, uint64_t offset);
