// POST /v1/jobs with "algo": "ecm": a request to run curves on a list of numbers.
#pragma once

#include "proto/ecm/batch.h"
#include "proto/job.h"

enum {
    ORDER_NUMBERS_MAX = 1000,
    ORDER_TEXT_MAX = 8192,      // Bytes in one number, with its blanks and comment.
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
    uint32_t first_sigma; // 0 for a random one.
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

// Whether a job's JSON, in a request or an answer, is that of a factoring job.
bool order_is_meant(const cJSON *json);

// Reads all but the numbers' values. After a failure there is nothing to destroy.
MUST_USE bool order_decode(const cJSON *json, struct order *request, struct error *error);

// Evaluates the numbers, and fails at the first that curves cannot be run on. It can take several
// milliseconds for each number, and is safe on any thread.
MUST_USE bool order_evaluate(struct order *request, struct error *error);

void order_destroy(struct order *request);
