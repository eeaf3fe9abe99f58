// A job, and POST /v1/jobs, by which a user posts one.
#pragma once

#include <string.h>

#include "proto/difficulty.h"
#include "proto/json.h"
#include "proto/range.h"

enum { UPSTREAM_NAME_MAX = 64, CHAIN_NAME_MAX = 16, JOB_PREFIX_MAX = 16 };
enum { JOB_PRIORITY_MAX = 1000000, JOB_SOLUTIONS_MAX = 1000000 };

enum job_stop { STOP_FIRST, STOP_LOWEST, STOP_ALL };
enum job_state { JOB_RUNNING, JOB_DONE, JOB_CANCELLED, JOB_REPLACED };

extern const char *const job_stop_names[], *const job_state_names[];

struct job {
    int64_t id;
    char upstream[UPSTREAM_NAME_MAX]; // Empty for a posted job.
    const struct algo *algo;
    uint8_t template_bytes[TEMPLATE_MAX];
    struct difficulty difficulty;
    enum job_state state;
    int64_t created, ended;

    // For an upstream's job:
    char chain[CHAIN_NAME_MAX];     // The chain that it mines. Empty for a public pool's job.
    uint64_t height;                // Of the block that would solve it, or 0 if unknown.
    uint8_t prefix[JOB_PREFIX_MAX]; // What a public pool wants each nonce to begin with.
    size_t prefix_size;

    // For a posted job:
    struct range range;
    int priority; // The highest goes first; among equals, the oldest.
    enum job_stop stop;
};

static inline bool job_is_posted(const struct job *job) {
    return !*job->upstream;
}

static inline bool job_has_template(const struct job *job, const uint8_t *template_bytes) {
    return job->algo && memcmp(job->template_bytes, template_bytes, job->algo->template_size) == 0;
}

// Zeroes the nonce field of a template that is a block header. The hash ignores that field, so two
// templates that differ only there must be stored as one.
static inline void job_clear_nonce(struct job *job) {
    if (job->algo->nonce_field)
        memset(&job->template_bytes[job->algo->nonce_field], 0, job->algo->nonce_size);
}

// The field "priority", or 0 if there is none.
int json_priority(struct json_reader *reader);

// Fills the fields that the poster chooses, and zeroes the rest.
MUST_USE bool job_decode(const cJSON *json, struct job *job, struct error *error);
