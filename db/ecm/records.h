// The records of factoring. A number is identified by its job and its place in the job's list.
#pragma once

#include "proto/ecm/job_request.h"
#include "proto/ecm/results.h"

struct ecm_job {
    int64_t id, created, ended;
    enum job_state state;
    struct ecm_job_terms terms;
    uint32_t check_millionths; // The fraction of curves that a second worker runs again.
    uint64_t salt;             // Chooses those curves.
};

// The curves that a number is to get: consecutive sigmas with the same bounds, on one divisor of
// the number, its modulus. A job with given bounds makes one plan for each number. A search makes
// one after another, and may spread the curves for one size of factor over several.
struct curve_plan {
    struct ecm_bounds bounds;
    uint32_t first_sigma, curves; // There are no curves if the number needs none.
    uint32_t digits;              // The size of factor that a search is looking for, or 0.
    uint32_t wanted, before;      // All the curves for that size, and those of earlier plans.
};

// How many of a plan's curves are stored, how many a second worker has confirmed, and how many gave
// the modulus itself as their factor.
struct curve_counts {
    uint32_t done, checked, whole;
};

enum primality { PRIMALITY_UNTESTED, PRIMALITY_COMPOSITE, PRIMALITY_PRIME };

// One of the coprime parts into which a number has been split.
struct number_part {
    mpz_t value;
    uint32_t power;
    enum primality primality;
    uint32_t done_digits; // The size of factor to which a search has searched it.
};

// Identifies a curve. Where it stands for a whole number, the sigma is ignored.
struct curve_name {
    int64_t job;
    uint32_t number, sigma;
};

// One worker's result for a curve, as its curve_result_digest().
struct result_digest {
    uint32_t worker, digest;
};

struct curve_record {
    struct curve_name name;
    struct result_digest author;
    bool checked, whole;
};

struct batch_record {
    int64_t id, began;
    uint32_t worker, bits, rounds;
    struct ecm_bounds bounds;
};

struct lease_record {
    struct curve_name first;
    uint32_t curves;
};

// Two results of one curve that differ. The first is the one that is stored.
struct dispute {
    struct curve_name curve;
    struct result_digest sides[2];
};
