// The Poseidon2 permutation of QPoW, in exact portable C: twelve Goldilocks lanes, the S-box x^7,
// and 4 full, 22 partial and 4 full rounds.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { POSEIDON2_WIDTH = 12, POSEIDON2_HALF = 4, POSEIDON2_PARTIAL = 22 };

// A macro, so that device code can have the values as immediates.
#define POSEIDON2_DIAGONAL                                                                         \
    0xc3b6c08e23ba9300, 0xd84b5de94a324fb6, 0x0d0c371c5b35b84f, 0x7964f570e7188037,                \
        0x5daf18bbd996604b, 0x6743bc47b9595257, 0x5528b9362c59bb70, 0xac45e25b7127b68b,            \
        0xa2077d7dfbb606b5, 0xf3faac6faee378ae, 0x0c6388b51545e883, 0xd27dbb6944917b60

extern const uint64_t poseidon2_initial[POSEIDON2_HALF][POSEIDON2_WIDTH];
extern const uint64_t poseidon2_partial[POSEIDON2_PARTIAL];
extern const uint64_t poseidon2_terminal[POSEIDON2_HALF][POSEIDON2_WIDTH];
extern const uint64_t poseidon2_diagonal[POSEIDON2_WIDTH];

// Each takes any words and leaves them below p.
void poseidon2_external(uint64_t state[POSEIDON2_WIDTH]); // E, the full rounds' linear layer
void poseidon2_internal(uint64_t state[POSEIDON2_WIDTH]); // I, the partial rounds' linear layer
void poseidon2_permute(uint64_t state[POSEIDON2_WIDTH]);

#ifdef __cplusplus
}
#endif
