// What is known of a number's factors: parts with no common divisor, whose powers multiply to it.
#pragma once

#include "db/ecm/records.h"

// Starts zeroed.
struct parts {
    struct number_part *all; // Ascending.
    size_t count, capacity;
};

void parts_destroy(struct parts *parts);

// Begins with a composite number: as itself, or as a power of its root.
void parts_begin(struct parts *parts, const mpz_t number);

// Appends a copy.
void parts_add(struct parts *parts, const mpz_t value, uint32_t power, enum primality primality);

// Splits the parts as far as this divisor of the number allows, and returns whether any did split.
// New parts are untested, and none is a perfect power.
bool parts_refine(struct parts *parts, const mpz_t divisor);

// NULL if no part has this value.
struct number_part *parts_find(const struct parts *parts, const mpz_t value);

size_t parts_count(const struct parts *parts, enum primality primality);

static inline bool parts_are_split(const struct parts *parts) {
    return parts->count != 1 || parts->all[0].power > 1;
}
