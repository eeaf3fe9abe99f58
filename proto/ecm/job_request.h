// POST /v1/jobs with "algo": "ecm": a request to run curves on a list of numbers, or to search
// for their factors.
#pragma once

#include "proto/ecm/batch.h"
#include "proto/job.h"

enum {
    ECM_JOB_NUMBERS_MAX = 1000,
    ECM_JOB_TEXT_MAX = 8192,      // Bytes in one number, with its blanks and comment.
    ECM_JOB_CURVES_MAX = 1000000, // On each number.
    ECM_JOB_TOTAL_MAX = 10000000,
};

// When a number needs no more curves: after them all, at its first factor, or once only probable
// primes are left.
enum ecm_job_stop { ECM_STOP_ALL, ECM_STOP_FIRST, ECM_STOP_FACTORED };

extern const char *const ecm_job_stop_names[];

// A search has no bounds and no curves: it chooses its own for each size of factor.
struct ecm_job_terms {
    struct ecm_bounds bounds;
    uint32_t curves;      // On each number.
    uint32_t first_sigma; // 0 for a random one.
    int priority;
    enum ecm_job_stop stop;
    bool search;
    uint32_t digits; // The size of factor after which a search ends, or 0 for none.
};

struct ecm_job_number {
    char *text; // As it was typed.
    mpz_t value;
};

struct ecm_job_request {
    struct ecm_job_terms terms;
    uint32_t done_digits; // The size of factor after which a search begins.
    struct ecm_job_number *numbers;
    size_t count;
};

// Whether a job's JSON, in a request or an answer, is that of a factoring job.
bool json_is_ecm_job(const cJSON *json);

// Reads all but the numbers' values. After a failure there is nothing to destroy.
MUST_USE bool ecm_job_request_decode(const cJSON *json, struct ecm_job_request *request,
                                     struct error *error);

// Evaluates the numbers, and fails at the first that number_parse() refuses. It can take several
// milliseconds for each number, and is safe on any thread.
MUST_USE bool ecm_job_request_evaluate(struct ecm_job_request *request, struct error *error);

void ecm_job_request_destroy(struct ecm_job_request *request);
