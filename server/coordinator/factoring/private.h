// What the rest of the coordinator calls of factoring, and what the files of this folder share.
#pragma once

#include "server/coordinator/factoring/factoring.h"
#include "server/coordinator/private.h"

// What is under way on libuv's threads.
struct factoring {
    struct primality_tests *tests;
    struct recheck *recheck;
    STAILQ_HEAD(, posting) postings; // The first one's numbers are being evaluated.
};

// primality.c and recheck.c. Each of these starts its next task, unless one is under way or the
// server is stopping.
void primality_resume(struct coordinator *coordinator);
void recheck_resume(struct coordinator *coordinator);

// jobs.c

void factoring_tick(struct coordinator *coordinator);

// Moves searches on, ends the jobs that are done, and starts what is due off the loop.
void factoring_review(void *coordinator);

void factoring_end(struct coordinator *coordinator, struct scheduled_job *job,
                   enum job_state state);

// If the job is a search, makes and stores the plans that are due.
void factoring_advance(struct coordinator *coordinator, struct scheduled_job *job, int64_t now);

// changes.c

// Stores the number's parts and its plan, where they have changed.
void factoring_store_number(struct coordinator *coordinator, struct scheduled_number *number);
// Stores why the worker declines some of the job's curves, if it does.
void factoring_store_decline(struct coordinator *coordinator, const struct scheduled_job *job,
                             uint32_t worker);
// Does both, for each of the job's numbers and each worker that is present.
void factoring_store_job(struct coordinator *coordinator, struct scheduled_job *job, int64_t now);

// batches.c

// Whether a running worker that can factor should leave its hashing to do so now.
bool factoring_has_work_for(struct coordinator *coordinator, const struct worker *worker,
                            const struct work_request *request, int64_t after_job,
                            struct job_chooser *chooser);

// results.c

// Checks the results, and then stores them. `stored` counts those that are their curves' first.
MUST_USE bool factoring_take_results(struct coordinator *coordinator, const struct worker *worker,
                                     const struct scheduled_batch *batch,
                                     const struct batch_results *results, uint32_t *stored,
                                     struct error *error);

// load.c

// Call this after the workers have been loaded.
void factoring_open(struct coordinator *coordinator, struct db *db);

// Whether a task is under way off the loop. Wait for false before closing.
bool factoring_is_busy(const struct coordinator *coordinator);
void factoring_close(struct coordinator *coordinator);
