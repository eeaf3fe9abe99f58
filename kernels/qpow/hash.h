// The parts of the sponge that a search shares with the hash.
#pragma once

#include <stddef.h>

#include "kernels/qpow/poseidon2.h"

// What every 96-byte input absorbs last: the byte that ends it, then the element that ends it.
extern const uint64_t qpow_padding[POSEIDON2_WIDTH];

// Adds little-endian 32-bit words to the first lanes.
void qpow_add_words(uint64_t state[POSEIDON2_WIDTH], const uint8_t *bytes, size_t words);

// The state after the header and the nonce's first 32 bytes.
void qpow_midstate(const uint8_t *header, const uint8_t *nonce, uint64_t state[POSEIDON2_WIDTH]);
