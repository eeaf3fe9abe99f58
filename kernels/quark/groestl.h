// Grøstl-512 of 64 bytes. The state is sixteen columns, each a word whose byte i is row i.
#pragma once

#include <stdbool.h>

#include "kernels/quark/word.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GROESTL_COLUMNS = 16, GROESTL_ROUNDS = 14, GROESTL_ENTRIES = 256 };

#define GROESTL_IV (UINT64_C(2) << 48) // Its last column. The others are zero.

// Column c of the block.
QUARK_FN uint64_t groestl_padded(const uint64_t words[QUARK_WORDS], int c) {
    return c < QUARK_WORDS ? words[c] : c == QUARK_WORDS ? 0x80 : c == 15 ? UINT64_C(1) << 56 : 0;
}

// The column from which P, or else Q, shifts a row into column c.
QUARK_FN int groestl_source(bool is_q, int row, int c) {
    static const int shifts[2][8] = {{0, 1, 2, 3, 4, 5, 6, 11}, {1, 3, 5, 11, 0, 2, 4, 6}};
    return (c + shifts[is_q][row]) % GROESTL_COLUMNS;
}

// What each byte in row 0 adds to its column, once substituted and mixed. A byte in row i adds
// the same, turned left by i bytes.
const uint64_t *groestl_table(void);

void groestl512(uint64_t words[QUARK_WORDS]);

#ifdef __cplusplus
}
#endif
