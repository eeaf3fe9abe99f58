// What the coordinator's own files share.
#pragma once

#include "db/store.h"
#include "server/coordinator.h"

struct coordinator {
    struct coordinator_settings settings;
    struct pool_record keys;
    struct pool pool;
    struct writer *writer;
    struct reader *reader;
    struct upstream *upstream;
    TAILQ_HEAD(, work_waiter) work_waiters;
    TAILQ_HEAD(, job_waiter) job_waiters;
    uv_timer_t tick;
    int64_t started;
};

// coordinator.c

// Whether the disk can take more. If not, the caller has been told so.
bool coordinator_admit(struct coordinator *coordinator, struct caller caller);

// Calls `then` with a copy of `data` once all that is queued is on disk, or tells the caller why
// not.
typedef void synced_callback(struct caller caller, const void *data);
void coordinator_after_sync(struct coordinator *coordinator, struct caller caller,
                            synced_callback *then, const void *data, size_t size);

// Notes that a worker was heard from. If there is no room for it, tells the caller and gives NULL.
struct worker *coordinator_greet(struct coordinator *coordinator, const char *name, int64_t now,
                                 struct caller caller);

// work.c

// Answers the waiting workers who should be on another job, and those whose time is up.
void work_reconsider(struct coordinator *coordinator);
void work_dismiss(struct coordinator *coordinator);

// jobs.c

void jobs_store(struct coordinator *coordinator, const struct pool_job *job);
void jobs_end(struct coordinator *coordinator, struct pool_job *job, enum job_state state,
              int64_t now);

// The upstream's `announce`.
void jobs_announce(void *context, const struct job *job);

// Answers those who wait for a job that has ended, or whose deadline is `by` or before.
void jobs_wake(struct coordinator *coordinator, double by);
