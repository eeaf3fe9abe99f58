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
    struct upstream_host host;
    struct upstream *upstreams[UPSTREAMS_MAX + 1], *mined;
    void (*miners_changed)(void *context);
    void *miners_context;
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

// Makes the worker's name the account's, unless it is another's.
MUST_USE bool coordinator_adopt(struct coordinator *coordinator, const char *name, int64_t account,
                                struct error *error);

// Notes that an adopted worker was heard from. NULL if there is no room for it.
struct worker *coordinator_sight(struct coordinator *coordinator, const char *name, int64_t now);
#define POOL_IS_FULL "the pool has as many workers as it can hold"

// Both of those, for the caller's account. If either fails, tells the caller and gives NULL.
struct worker *coordinator_greet(struct coordinator *coordinator, const char *name, int64_t now,
                                 struct caller caller);

// claims.c

// Judges, stores and answers. A NULL ticket is an unknown lease.
void claims_take(struct coordinator *coordinator, const struct ticket *ticket,
                 const struct claims *claims, struct caller caller);

// miners.c

void miners_notify(const struct coordinator *coordinator);

// upstreams.c

// They are opened while the database is read, and started once it can be written.
void upstreams_open(struct coordinator *coordinator, uv_loop_t *loop, struct db *db);
void upstreams_start(struct coordinator *coordinator);
void upstreams_tick(struct coordinator *coordinator);
void upstreams_close(struct coordinator *coordinator);

// Offers a solution to the job's upstream, and stores it if it is a block.
void upstreams_submit(struct coordinator *coordinator, const struct job *job, const char *worker,
                      const struct solution *solution, int64_t now);

// The same for a stale share, whose template may have come back, or be a node's that is away.
void upstreams_submit_late(struct coordinator *coordinator, const struct ticket *ticket,
                           const struct solution *solution, int64_t now);

// work.c

// Answers the waiting workers who should be on another job, and those whose time is up.
void work_reconsider(struct coordinator *coordinator);
void work_dismiss(struct coordinator *coordinator);

// jobs.c

void jobs_store(struct coordinator *coordinator, const struct pool_job *job);
void jobs_end(struct coordinator *coordinator, struct pool_job *job, enum job_state state,
              int64_t now);

// This is the job to mine now, or NULL for none. With the work unchanged it is the same job, and
// only its difficulty and height move.
void jobs_announce(struct coordinator *coordinator, const struct job *job);

// Answers those who wait for a job that has ended, or whose deadline is `by` or before.
void jobs_wake(struct coordinator *coordinator, double by);
