// What is known of a number's factors: parts with no common divisor, whose powers multiply to it.
#pragma once

#include "db/ecm/records.h"

// Starts zeroed.
struct parts {
    struct number_part *all; // Ascending.
    size_t count, capacity;
};

void parts_destroy(struct parts *parts);

// Begins with a number above 1, splits it as far as small_factors_find() can, and tests each part.
// This takes some milliseconds, so it is not for the event loop.
void parts_begin(struct parts *parts, const mpz_t number, uint32_t done_digits);

// Appends a part with a copy of the value, and returns it.
struct number_part *parts_add(struct parts *parts, const mpz_t value, uint32_t power,
                              enum primality primality);

// Splits the parts as far as this divisor of the number allows, and returns whether any changed.
// New parts are untested, and none is a perfect power. A part that divides the divisor evidently
// has primes within reach, so its `done_digits` go back to 0. The others inherit theirs.
bool parts_refine(struct parts *parts, const mpz_t divisor);

// NULL if no part has this value.
struct number_part *parts_find(const struct parts *parts, const mpz_t value);

size_t parts_count(const struct parts *parts, enum primality primality);

static inline bool parts_are_split(const struct parts *parts) {
    return parts->count != 1 || parts->all[0].power > 1;
}
