// The factors that curves are not needed for, or cannot find: small primes, which one curve finds
// all at once, and the root of a power, which comes out whole.
#pragma once

#include <gmp.h>
#include <stdint.h>

enum { SMALL_FACTORS_TRIAL_BOUND = 1 << 16 };

// Calls `found` with proper divisors of n, which is above 1 and of at most ECM_BITS_MAX bits:
//   - each prime below SMALL_FACTORS_TRIAL_BOUND that divides n, once, whatever its power;
//   - then the least root of what is left, if that is a perfect power;
//   - or each prime of that root, or of what is left, once, if it has at most 64 bits.
// So a prime n gives no call. A divisor lasts only for its call. This takes some milliseconds, on
// any thread.
void small_factors_find(const mpz_t n, void (*found)(void *context, const mpz_t divisor),
                        void *context);

// Replaces a number above 1 by its least root, and returns the power of that root that it was.
uint32_t small_factors_take_root(mpz_t number);
