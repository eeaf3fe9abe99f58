#include "kernels/quark/groestl.h"

#include <pthread.h>

// In the field of AES.
static uint8_t multiply(uint8_t a, uint8_t b) {
    uint8_t product = 0;
    for (; b; b >>= 1, a = (uint8_t)(a << 1 ^ (a & 0x80 ? 0x1b : 0)))
        product ^= b & 1 ? a : 0;
    return product;
}

// The S-box of AES: x^254, which is the inverse, and then an affine map.
static uint8_t substitute(uint8_t x) {
    uint8_t inverse = 1;
    for (int bit = 1; bit < 8; bit++) {
        x = multiply(x, x);
        inverse = multiply(inverse, x);
    }
    int spread = inverse ^ inverse << 1 ^ inverse << 2 ^ inverse << 3 ^ inverse << 4;
    return (uint8_t)(spread ^ spread >> 8 ^ 0x63);
}

static uint64_t table[GROESTL_ENTRIES]; // Written once, by derive_table().

static void derive_table(void) {
    static const uint8_t weights[8] = {2, 2, 3, 4, 5, 3, 5, 7};
    for (int byte = 0; byte < GROESTL_ENTRIES; byte++) {
        uint8_t substituted = substitute((uint8_t)byte);
        for (int row = 0; row < 8; row++)
            table[byte] |= (uint64_t)multiply(substituted, weights[(8 - row) % 8]) << 8 * row;
    }
}

const uint64_t *groestl_table(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, derive_table);
    return table;
}

QUARK_FN void permute(bool is_q, uint64_t x[GROESTL_COLUMNS]) {
    const uint64_t *entries = groestl_table();
    for (uint64_t round = 0; round < GROESTL_ROUNDS; round++) {
        uint64_t old[GROESTL_COLUMNS];
        for (uint64_t c = 0; c < GROESTL_COLUMNS; c++)
            old[c] = is_q ? ~x[c] ^ (16 * c ^ round) << 56 : x[c] ^ 16 * c ^ round;
        QUARK_UNROLLED
        for (int c = 0; c < GROESTL_COLUMNS; c++) {
            uint64_t column = 0;
            QUARK_UNROLLED
            for (int row = 0; row < 8; row++) {
                uint8_t byte = (uint8_t)(old[groestl_source(is_q, row, c)] >> 8 * row);
                column ^= rol64(entries[byte], 8 * row);
            }
            x[c] = column;
        }
    }
}

void groestl512(uint64_t words[QUARK_WORDS]) {
    uint64_t p[GROESTL_COLUMNS], h[GROESTL_COLUMNS];
    for (int c = 0; c < GROESTL_COLUMNS; c++)
        p[c] = h[c] = groestl_padded(words, c);
    p[GROESTL_COLUMNS - 1] ^= GROESTL_IV;
    permute(false, p);
    permute(true, h);
    h[GROESTL_COLUMNS - 1] ^= GROESTL_IV;
    for (int c = 0; c < GROESTL_COLUMNS; c++)
        p[c] = h[c] ^= p[c];
    permute(false, p);
    for (int i = 0; i < QUARK_WORDS; i++)
        words[i] = p[QUARK_WORDS + i] ^ h[QUARK_WORDS + i];
}
