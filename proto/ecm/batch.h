// POST /v1/ecm/batches: a worker's request for curves, and the batch that answers it.
#pragma once

#include "proto/ecm/number.h"
#include "proto/work.h"

#define SIGMA_MIN ((uint32_t)ECM_SIGMA_MIN)
#define SIGMA_MAX (UINT32_MAX - 1)

enum {
    BATCH_ID_MAX = 64,
    BATCH_WIDTHS_MAX = 16,
    BATCH_CURVES_MAX = 1 << 18,
    BATCH_NUMBERS_MAX = 1 << 12,
    BATCH_LEASES_MAX = 1 << 14,
};

// How many curves of one width a device runs at once.
struct batch_capacity {
    uint32_t bits, curves;
};

struct batch_request {
    char worker[WORKER_NAME_MAX];
    struct batch_capacity capacities[BATCH_WIDTHS_MAX];
    size_t capacity_count;
    uint32_t rounds; // A batch of quick curves may fill the device this many times. 0 is 1.
    uint32_t stage2; // The version of stage 2 that the device runs, or 0 if it runs none.
};

// Consecutive sigmas on one of the batch's numbers.
struct batch_lease {
    uint32_t number, first_sigma, curves;
};

// A batch's curves are numbered from 0, in the order of its leases.
struct curve_batch {
    char id[BATCH_ID_MAX];
    uint64_t b1, b2; // B2 is 0 for no stage 2, or else above B1.
    uint32_t bits;   // The narrowest of the request's widths that holds each of the numbers.
    mpz_t *numbers;
    size_t number_count;
    struct batch_lease *leases;
    size_t lease_count;
    uint32_t curves; // Of all the leases.
    double expires_in_seconds;
};

// Reads a number in hex, with no prefix or sign, of at most `bits` bits.
void json_number_item(struct json_reader *reader, const cJSON *item, const char *name,
                      uint32_t bits, mpz_t number);
cJSON *json_make_number(const mpz_t number);

// Reads an integer that must be a JSON number, and not a string.
uint32_t json_count(struct json_reader *reader, const char *key, uint32_t min, uint32_t max);

cJSON *batch_request_encode(const struct batch_request *request);
MUST_USE bool batch_request_decode(const cJSON *json, struct batch_request *request,
                                   struct error *error);

// A decoded batch must be destroyed. After a failure to decode there is nothing to destroy.
cJSON *curve_batch_encode(const struct curve_batch *batch);
MUST_USE bool curve_batch_decode(const cJSON *json, struct curve_batch *batch, struct error *error);
void curve_batch_destroy(struct curve_batch *batch);
