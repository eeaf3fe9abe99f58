// The operations of an expression. Each checks first that its result will not be far over
// NUMBER_STEP_BITS_MAX bits, and that its cost fits what is left of the expression's budget.
#pragma once

#include "proto/ecm/number.h"

// What one expression may cost, counted in multiplications of two machine words.
enum { STEPS_BUDGET = 1 << 23 };

struct steps {
    uint64_t spent;
    struct error *error; // "divides by zero": the caller adds the place.
};

// value = value OPERATION operand, for one of + - * . / % ^ ! #. The operand of ! is the step
// between its factors, and that of # is where its primes begin.
MUST_USE bool steps_apply(struct steps *steps, char operation, mpz_t value, const mpz_t operand);

MUST_USE bool steps_multiply(struct steps *steps, mpz_t product, const mpz_t a, const mpz_t b);

// The least prime of n, or n itself if it is below 2.
MUST_USE bool steps_find_least_factor(struct steps *steps, unsigned long n, unsigned long *factor);

// Requires a value from `least` to 4e9. `name` is for messages: "the n of n!".
MUST_USE bool steps_read_index(struct steps *steps, const mpz_t value, const char *name,
                               unsigned long least, unsigned long *index);

// Charges for work that is done without the functions above.
MUST_USE bool steps_spend(struct steps *steps, uint64_t cost);
