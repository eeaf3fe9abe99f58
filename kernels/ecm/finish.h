// The end of each stage: from a curve's (X : Z) to its residue or its factor, and from stage 2's
// product to its factor.
#pragma once

#include <gmp.h>

// The factor is gcd(Z, N), and x is X / Z modulo N / factor, or 0 where there is none.
enum ecm_outcome {
    ECM_RESIDUE,      // The factor is 1.
    ECM_FACTOR,       // It is neither 1 nor N.
    ECM_FACTOR_ALONE, // The same, but it shares a prime with N / factor, so there is no x.
    ECM_WHOLE,        // It is N: every prime was found at once, and there is no x.
};

// Curves that share one inversion.
enum { ECM_FINISH_MAX = 64 };

// Takes the points of up to ECM_FINISH_MAX curves on one number, as X and Z of `size` limbs each.
// Leaves each curve's x in place of X, and its factor in place of Z.
void ecm_finish(mpz_srcptr n, mp_limb_t *points, mp_size_t size, size_t count,
                enum ecm_outcome *outcomes);

// Takes the same curves' finished `points`, and their products, each the first of two numbers.
// Replaces each product with `factor2`: the part of N / factor whose primes divide the product.
void ecm_finish_stage2(mpz_srcptr n, const mp_limb_t *points, mp_limb_t *products, mp_size_t size,
                       size_t count);

// Writes a value that fits as exactly `size` limbs.
void ecm_store_limbs(mp_limb_t *limbs, mp_size_t size, mpz_srcptr value);
