// What is stored, besides the jobs and reports of proto/.
#pragma once

#include "proto/claims.h"
#include "proto/job.h"
#include "proto/report.h"

enum { POOL_KEY_SIZE = 32 };

struct pool_record {
    uint8_t secret[POOL_KEY_SIZE], identity[POOL_KEY_SIZE];
    int64_t last_job;
};

// How far a posted job has come, in offsets from its start.
struct job_progress {
    uint64_t bound;    // Nothing from here on is needed.
    uint64_t leased;   // Nothing from here on has been given out.
    uint64_t settled;  // Everything before this has been searched.
    uint64_t searched; // How many have been.
};

struct solution {
    uint64_t offset; // Into the job.
    uint8_t nonce[NONCE_MAX], hash[HASH_MAX];
};

// The judged claims of one request. With an unknown lease, only `count` and `claims` are set.
struct claim_batch {
    char worker[WORKER_NAME_MAX];
    int64_t job, time;
    struct lease_terms terms;
    size_t count;
    struct judged_claim {
        uint8_t nonce[NONCE_MAX];
        enum claim_status verdict; // The judge's, who does not know what is stored.
        enum claim_status status;  // The writer's: the verdict, or CLAIM_DUPLICATE.
    } claims[];
};

enum block_state { BLOCK_SUBMITTED, BLOCK_FINAL };

struct block {
    struct job job;
    struct solution solution;
    char worker[WORKER_NAME_MAX];
    enum block_state state;
    bool worthless;
    int64_t time;
};

// The last block found for an upstream. Its height is 0 if there is none.
struct chain_tip {
    uint64_t height;
    uint8_t hash[HASH_MAX];
    struct difficulty difficulty;
};

// What one worker did in one period.
struct tally {
    double shares, work, work_squared; // The count, and sums over the shares' difficulties.
    double hashes;                     // As reported, like the seconds.
    struct duty seconds;
    int64_t last_report;
};
