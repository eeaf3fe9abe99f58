// The end of stage 1: from each curve's (X : Z) to its residue or its factor.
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
