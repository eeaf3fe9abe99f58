// The functions that an expression may call, within its budget.
#pragma once

#include "proto/ecm/number_steps.h"

enum { FUNCTION_ARGUMENTS_MAX = 3 };

struct number_function {
    const char *name;
    unsigned argument_count;
    bool (*call)(struct steps *steps, mpz_t value, mpz_t *arguments); // May change the arguments.
};

// Ends with one that has no name.
extern const struct number_function number_functions[];
