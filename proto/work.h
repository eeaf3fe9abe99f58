// POST /v1/work: a worker's request, and the lease that answers it.
#pragma once

#include "proto/json.h"
#include "proto/names.h"
#include "proto/range.h"
#include "proto/stamp.h"

enum { LEASE_ID_MAX = 1200, JOB_ID_MAX = 64, WAIT_SECONDS_MAX = 300, STAMPS_MAX = 8 };

// Factoring is no entry of the table of algorithms, but is offered and posted as one.
#define ECM_NAME "ecm"
#define ECM_IDLE_CAUSE "factoring" // Curves are waiting: see proto/ecm/batch.h.

struct work_request {
    char worker[WORKER_NAME_MAX];
    bool algos[ALGO_MAX];       // By algo_index().
    double speeds[ALGO_MAX];    // Hashes a second, or 0 if not known.
    bool ecm;                   // It can factor.
    char after_job[JOB_ID_MAX]; // Empty to get a lease whatever the job.
    double wait_seconds;
    struct stamp_text stamps[STAMPS_MAX]; // The latest from each of its servers. Any may be empty.
};

// What a lease asks to have searched.
struct lease_terms {
    const struct algo *algo;
    uint8_t template_bytes[TEMPLATE_MAX];
    struct range range;
    uint8_t target[HASH_MAX];
    uint64_t difficulty;
    bool exact;
    bool until_solved; // Nothing after its first solution is needed.
};

struct lease {
    char id[LEASE_ID_MAX], job[JOB_ID_MAX];
    struct lease_terms terms;
    double expires_in_seconds;
    struct stamp_text stamp;
};

// Reads and checks the field "worker".
void json_worker(struct json_reader *reader, char worker[WORKER_NAME_MAX]);

cJSON *work_request_encode(const struct work_request *request);
MUST_USE bool work_request_decode(const cJSON *json, struct work_request *request,
                                  struct error *error);

cJSON *lease_encode(const struct lease *lease);
MUST_USE bool lease_decode(const cJSON *json, struct lease *lease, struct error *error);

// What an answer gives in place of a lease, or NULL.
const char *work_idle_cause(const cJSON *answer);

// Whether that is the operator's word or the pool's, and so lasts until the worker is resumed.
bool work_is_paused(const char *cause);
