// The parts of Sia's hash that a search shares with it.
#pragma once

#include "kernels/blake.h"

enum { SIA_ROUNDS = 12, SIA_HEADER_WORDS = 10, SIA_NONCE_WORD = 4 };

// The first word of the chain value: the IV's, with the parameters of an unkeyed 32-byte digest.
#define SIA_CHAIN0 (UINT64_C(0x6a09e667f3bcc908) ^ 0x01010020)

#define SIA_HALF(v, m, round, half)                                                                \
    BLAKE_HALF(v, half, (m)[blake_sigma[(round) % 10][half]], (half) % 2 ? 63 : 24)

// The state and the message before the first round.
void sia_begin(const uint8_t *header, uint64_t v[BLAKE_WORDS], uint64_t m[BLAKE_WORDS]);
