// Stage 1's exponent, lcm(1..B1), which has about 1.44 B1 bits.
#pragma once

#include <gmp.h>
#include <stdbool.h>
#include <stdint.h>

// Called between the steps of a long task, which gives up if it returns false. May be NULL.
typedef bool ecm_wanted(void *context);

// Returns false if it gave up.
bool ecm_exponent_make(mpz_t exponent, uint64_t b1, ecm_wanted *wanted, void *context);
