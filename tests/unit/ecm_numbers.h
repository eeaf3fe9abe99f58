// Numbers for the tests of factoring's arithmetic.
#pragma once

#include <gmp.h>

#include "kernels/ecm/modulus.h"
#include "tests/unit/testing.h"

enum { EDGE_MODULI = 8 };

// Below 2^bits, with words that are often at the places where carries turn.
static inline void set_edgy(mpz_t x, unsigned bits, uint64_t *seed) {
    mpz_set_ui(x, 0);
    for (unsigned made = 0; made < bits; made += 64) {
        mpz_mul_2exp(x, x, 64);
        mpz_add_ui(x, x, next_edge(seed));
    }
    mpz_fdiv_r_2exp(x, x, bits);
}

// The odd numbers of a width that are likeliest to go wrong, for `which` below EDGE_MODULI: first
// 2^w - 1, 2^w - 569, 2^(w - 1) + 1 and the largest that is roomy, and then some with edgy words.
static inline void set_edge_modulus(mpz_t n, unsigned width, unsigned which, uint64_t *seed) {
    static const struct {
        unsigned spare_bits;
        int offset;
    } edges[EDGE_MODULI] = {
        {0, -1}, {0, -569}, {1, 1}, {ECM_ROOMY_BITS, -1}, {0}, {6}, {ECM_ROOMY_BITS - 1}, {127}};
    unsigned bits = width - edges[which].spare_bits;
    if (edges[which].offset) {
        mpz_t power;
        mpz_init(power);
        mpz_setbit(power, bits);
        mpz_set_si(n, edges[which].offset);
        mpz_add(n, n, power);
        mpz_clear(power);
    } else {
        set_edgy(n, bits, seed);
        mpz_setbit(n, bits - 1);
        mpz_setbit(n, 0);
    }
}

#define assert_same_number(a, b)                                                                   \
    (mpz_cmp(a, b) == 0                                                                            \
         ? (void)0                                                                                 \
         : fail_msg("%s is %s, not %s", #a, mpz_get_str(NULL, 16, a), mpz_get_str(NULL, 16, b)))
