// POST /v1/jobs with "algo": "ecm", by which a user orders curves on some numbers.
#pragma once

#include "proto/ecm/batch.h"
#include "proto/job.h"

enum {
    ORDER_NUMBERS_MAX = 1000,
    ORDER_TEXT_MAX = 8192,      // Bytes of one, with its blanks and its comment.
    ORDER_CURVES_MAX = 1000000, // On each number.
    ORDER_TOTAL_MAX = 10000000,
};

// When a number needs no more curves: after them all, at its first factor, or once only probable
// primes are left.
enum order_stop { ORDER_STOP_ALL, ORDER_STOP_FIRST, ORDER_STOP_FACTORED };

extern const char *const order_stop_names[];

struct order_terms {
    uint64_t b1;
    uint32_t curves;      // On each number.
    uint32_t first_sigma; // 0 leaves it to chance.
    int priority;
    enum order_stop stop;
};

struct order_number {
    char *text; // As it was typed.
    mpz_t value;
};

struct order {
    struct order_terms terms;
    struct order_number *numbers;
    size_t count;
};

// Whether a body for POST /v1/jobs is one of these.
bool order_is_meant(const cJSON *json);

// Reads all but the numbers' values. An order that failed to be decoded holds nothing.
MUST_USE bool order_decode(const cJSON *json, struct order *order, struct error *error);

// Gives the numbers their values, or names the first that curves cannot be run on. It takes up to
// several milliseconds a number, on any thread.
MUST_USE bool order_evaluate(struct order *order, struct error *error);

void order_destroy(struct order *order);
