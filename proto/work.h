// POST /v1/work: a worker's request, and the lease that answers it.
#pragma once

#include "proto/json.h"
#include "proto/names.h"
#include "proto/range.h"
#include "proto/stamp.h"

enum { LEASE_ID_MAX = 1200, JOB_ID_MAX = 64, WAIT_SECONDS_MAX = 300, STAMPS_MAX = 8 };

// Factoring is not in the table of algorithms, but workers offer it and users post it by this name.
#define ECM_NAME "ecm"
#define ECM_IDLE_CAUSE "factoring" // Curves are waiting: see proto/ecm/batch.h.

struct work_request {
    char worker[WORKER_NAME_MAX];
    bool algos[ALGO_MAX];       // By algo_index().
    double speeds[ALGO_MAX];    // Hashes a second, or 0 if not known.
    bool ecm;                   // It can factor.
    char after_job[JOB_ID_MAX]; // Wait for a job other than this. Empty for any job.
    double wait_seconds;
    struct stamp_text stamps[STAMPS_MAX]; // The latest from each of the worker's servers, or empty.
};

// What a lease asks the worker to search.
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

// The "idle" field that an answer has in place of a lease, or NULL.
const char *work_idle_cause(const cJSON *answer);

// Whether the idle cause is "paused" or "stopped", which last until the operator resumes the
// worker.
bool work_is_paused(const char *cause);
