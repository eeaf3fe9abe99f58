// POST /v1/ecm/progress and /v1/ecm/results: what a worker says of a batch, and what it is told.
#pragma once

#include "proto/ecm/batch.h"

enum { DECLINE_REASON_MAX = 200 };

struct batch_progress {
    char worker[WORKER_NAME_MAX], batch[BATCH_ID_MAX];
    double done;  // The fraction of the batch's work, from 0 to 1.
    bool release; // The worker gives up the rest of the batch.
    // With `release`: why the worker cannot run batches of these bounds and this width, or "".
    char declined[DECLINE_REASON_MAX];
};

// The result of a curve whose stage 1 ends at the point (X : Z).
struct curve_result {
    mpz_t factor;  // gcd(Z, N): 1 if it found none, and perhaps N itself.
    mpz_t x;       // X / Z modulo N / factor.
    bool has_x;    // False if the factor is N, or Z has no inverse modulo the rest.
    mpz_t factor2; // What stage 2 found: a divisor of N / factor. 1 if none, and perhaps all of it.
};

// The results of the batch's curves from place `first` on.
struct batch_results {
    char worker[WORKER_NAME_MAX], batch[BATCH_ID_MAX];
    uint32_t first, count;
    struct curve_result *curves;
};

enum batch_status {
    BATCH_CARRY_ON,
    BATCH_UNWANTED, // All its curves are stored, or their jobs have ended.
    BATCH_PAUSED,
    BATCH_STOPPED,
};

struct batch_answer {
    enum batch_status status;
    uint32_t stored; // How many of the results were the first for their curves.
};

cJSON *batch_progress_encode(const struct batch_progress *progress);
MUST_USE bool batch_progress_decode(const cJSON *json, struct batch_progress *progress,
                                    struct error *error);

// A new result has no x, and both its factors are 1.
void curve_result_init(struct curve_result *result);
void curve_result_destroy(struct curve_result *result);

// Whether a curve on this number could give this result. The message continues "curve 7 ...".
MUST_USE bool curve_result_check(const struct curve_result *result, const mpz_t number,
                                 struct error *error);

// A checksum for comparing two results of a curve: different results collide once in 2^32. It is
// stored, so its definition must not change.
uint32_t curve_result_digest(const struct curve_result *result);

// How many results of this width are sure to fit in one request.
uint32_t batch_results_most(uint32_t bits);

// Allocates `count` results. After a failure to decode there is nothing to destroy.
void batch_results_init(struct batch_results *results, uint32_t count);
void batch_results_destroy(struct batch_results *results);
cJSON *batch_results_encode(const struct batch_results *results);
MUST_USE bool batch_results_decode(const cJSON *json, struct batch_results *results,
                                   struct error *error);

cJSON *batch_answer_encode(const struct batch_answer *answer);
MUST_USE bool batch_answer_decode(const cJSON *json, struct batch_answer *answer,
                                  struct error *error);
