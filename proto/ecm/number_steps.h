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

enum { STEPS_ARGUMENTS_MAX = 3 };

struct steps_function {
    const char *name;
    unsigned argument_count;
    bool (*call)(struct steps *steps, mpz_t value, mpz_t *arguments); // May change the arguments.
};

// Ends with one that has no name.
extern const struct steps_function steps_functions[];
