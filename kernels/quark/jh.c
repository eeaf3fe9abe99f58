#include "kernels/quark/jh.h"

#include "kernels/quark/jh_rounds.h"

// The constant's bits choose between two S-boxes.
QUARK_FN void jh_substitute(uint64_t *a, uint64_t *b, uint64_t *c, uint64_t *d, uint64_t constant) {
    *d = ~*d;
    *a ^= constant & ~*c;
    uint64_t t = constant ^ (*a & *b);
    *a ^= *c & *d;
    *d ^= ~*b & *c;
    *b ^= *a & *c;
    *c ^= *a & ~*d;
    *a ^= *b | *d;
    *d ^= *b & *c;
    *b ^= t & *a;
    *c ^= t;
}

QUARK_FN void jh_mix(uint64_t *x, uint64_t even_constant, uint64_t odd_constant) {
    jh_substitute(&x[0], &x[4], &x[8], &x[12], even_constant);
    jh_substitute(&x[2], &x[6], &x[10], &x[14], odd_constant);
    x[2] ^= x[4];
    x[6] ^= x[8];
    x[10] ^= x[12] ^ x[0];
    x[14] ^= x[0];
    x[0] ^= x[6];
    x[4] ^= x[10];
    x[8] ^= x[14] ^ x[2];
    x[12] ^= x[2];
}

QUARK_FN uint64_t jh_exchange(uint64_t x, int bits) {
    uint64_t mask = UINT64_MAX / ((UINT64_C(1) << bits) + 1);
    return (x & mask) << bits | (x >> bits & mask);
}

void jh512(uint64_t words[QUARK_WORDS]) {
    jh_hash(words);
}
