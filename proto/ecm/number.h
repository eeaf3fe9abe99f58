// Numbers to factor, and the effort to spend on them, as they are typed for GMP-ECM. A message
// continues a sentence that the caller begins with the number's or the field's name.
#pragma once

#include <stdint.h>
#include <stdio.h> // Before gmp.h, which then declares its functions on files.

#include <gmp.h>

#include "common/error.h"
#include "kernels/ecm/widths.h"

enum {
    NUMBER_BITS_MIN = 34, // To run curves on. From here on, no sigma gives a singular curve.
    NUMBER_BITS_MAX = ECM_BITS_MAX,
    NUMBER_DIGITS_MAX = 617,
    NUMBER_TEXT_MAX = 4096,       // Characters of an expression, less its blanks and its comment.
    NUMBER_STEP_BITS_MAX = 65536, // Of any value on the way to the result.
    NUMBER_DEPTH_MAX = 64,        // Brackets within brackets.
};

#define B1_MIN UINT64_C(2)
#define B1_MAX UINT64_C(4000000000)

// The value of an expression, of any sign: see docs/reference/numbers.md. Whatever the text, this
// takes a few milliseconds at most.
MUST_USE bool number_evaluate(const char *text, mpz_t value, struct error *error);

// Evaluates an expression, and requires a number from 2 up, of at most NUMBER_BITS_MAX bits.
MUST_USE bool number_parse(const char *text, mpz_t number, struct error *error);

// Whether it is a probable prime. At 2,048 bits, "no" takes about 3 ms and "yes" about 15.
bool number_is_prime(const mpz_t number);

// How many decimal digits it has.
unsigned number_digits(const mpz_t number);

// In decimal, for the caller to free.
MUST_USE char *number_text(const mpz_t number);

// Accepts 50000, 5e4, 11e6 or 1.1e7, from B1_MIN to B1_MAX.
MUST_USE bool number_parse_b1(const char *text, uint64_t *b1, struct error *error);

// After `curves` curves at `b1`, each with GMP-ECM's stage 2, a factor of `digits` digits is still
// missed with probability 1/e.
struct number_effort {
    unsigned digits;
    uint64_t b1, curves;
};

enum { EFFORT_DIGITS_MAX = 65 };

// The least effort in GMP-ECM's table that reaches `digits`, which is at most EFFORT_DIGITS_MAX.
struct number_effort number_effort_for(unsigned digits);
