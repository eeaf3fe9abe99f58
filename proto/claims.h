// POST /v1/claims: offsets into a lease, and a status for each.
#pragma once

#include "proto/work.h"

enum { CLAIMS_MAX = 1024 }; // In one request.

enum claim_status {
    CLAIM_ACCEPTED,
    CLAIM_DUPLICATE,
    CLAIM_STALE,
    CLAIM_LOW_DIFFICULTY,
    CLAIM_OUT_OF_RANGE,
    CLAIM_UNKNOWN_LEASE,
    CLAIM_STATUSES
};

extern const char *const claim_status_names[CLAIM_STATUSES + 1];

struct claims {
    const char *lease; // Borrowed. After decoding it points into the JSON.
    size_t count;
    uint64_t offsets[CLAIMS_MAX];
    bool has_searched;
    uint64_t searched; // This many of the lease's first nonces are searched, and claimed.
    bool release;      // The worker will search no more of the lease.
};

cJSON *claims_encode(const struct claims *claims);
MUST_USE bool claims_decode(const cJSON *json, struct claims *claims, struct error *error);

cJSON *claim_results_encode(const enum claim_status *statuses, size_t count);
MUST_USE bool claim_results_decode(const cJSON *json, enum claim_status *statuses, size_t count,
                                   struct error *error);
