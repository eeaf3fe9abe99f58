// BLAKE-512, the SHA-3 finalist, with no salt, of inputs that fit one block.
#pragma once

#include <stddef.h>

#include "kernels/blake.h"

#ifdef __cplusplus
extern "C" {
#endif

// The nonce is the low half of the header's last word, with its bytes swapped.
enum { BLAKE512_ROUNDS = 16, BLAKE512_HEADER_WORDS = 10, BLAKE512_NONCE_WORD = 9 };

// The fraction of pi.
#define BLAKE512_CONSTANTS                                                                         \
    0x243f6a8885a308d3, 0x13198a2e03707344, 0xa4093822299f31d0, 0x082efa98ec4e6c89,                \
        0x452821e638d01377, 0xbe5466cf34e90c6c, 0xc0ac29b7c97c50dd, 0x3f84d5b5b5470917,            \
        0x9216d5d98979fb1b, 0xd1310ba698dfb5ac, 0x2ffd72dbd01adfb7, 0xb8e1afed6a267e96,            \
        0xba7c9045f12c7f99, 0x24a19947b3916cf7, 0x0801f2e2858efc16, 0x636920d871574e69

static const uint64_t blake512_constants[BLAKE_WORDS] = {BLAKE512_CONSTANTS};

// Word i of the block of an input of `words` words, past the input's end.
#define BLAKE512_PADDING(i, words)                                                                 \
    ((i) == (words) ? UINT64_C(1) << 63 : (i) == 13 ? 1 : (i) == 15 ? UINT64_C(64) * (words) : 0)

// Each half takes its own message word, and the constant of the mix's other half.
#define BLAKE512_ADDEND(m, round, half)                                                            \
    ((m)[blake_sigma[(round) % 10][half]] ^                                                        \
     blake512_constants[blake_sigma[(round) % 10][(half) ^ 1]])

#define BLAKE512_HALF(v, m, round, half)                                                           \
    BLAKE_HALF(v, half, BLAKE512_ADDEND(m, round, half), (half) % 2 ? 11 : 25)

// The state and the block before the first round. `size` is a multiple of 8, from 8 to 96.
void blake512_begin(const uint8_t *input, size_t size, uint64_t v[BLAKE_WORDS],
                    uint64_t m[BLAKE_WORDS]);

// Writes 64 bytes, which may be over the input. `size` is as above.
void blake512_digest(const uint8_t *input, size_t size, uint8_t *digest);

#ifdef __cplusplus
}
#endif
