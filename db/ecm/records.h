// What is stored of factoring. A number is known by its job, and its place in the job's list.
#pragma once

#include "proto/ecm/order.h"
#include "proto/ecm/results.h"

struct ecm_job {
    int64_t id, created, ended;
    enum job_state state;
    struct order_terms terms;
    uint32_t check_millionths; // Of its curves, to be run twice.
    uint64_t salt;             // Decides which.
};

// Of a number's curves: those that are stored, that a second worker agreed with, and that found the
// number itself.
struct curve_counts {
    uint32_t done, checked, whole;
};

enum primality { PRIMALITY_UNTESTED, PRIMALITY_COMPOSITE, PRIMALITY_PRIME };

struct number_part {
    mpz_t value;
    uint32_t power;
    enum primality primality;
};

struct curve_name {
    int64_t job;
    uint32_t number, sigma;
};

// One worker's word on a curve.
struct testimony {
    uint32_t worker, digest;
};

struct curve_record {
    struct curve_name name;
    struct testimony author;
    bool checked, whole;
};

struct batch_record {
    int64_t id, began;
    uint32_t worker, bits, rounds;
    uint64_t b1;
};

struct lease_record {
    struct curve_name first;
    uint32_t curves;
};

// Two results of one curve that differ. The first is the one that is stored.
struct dispute {
    struct curve_name curve;
    struct testimony sides[2];
};
