// Everything that the coordinator writes. Each call copies its arguments and queues a write.
#pragma once

#include "db/records.h"
#include "db/writer.h"

void store_worker_seen(struct writer *writer, const char *worker, int64_t time);

// Adds the job, or brings it up to date. The progress matters only for a posted job.
void store_job(struct writer *writer, const struct job *job, struct job_progress progress);

// Offsets first to past - 1 of a posted job are searched.
void store_searched(struct writer *writer, int64_t job, uint64_t first, uint64_t past);

// Unless the job wants all its solutions, this one replaces any other.
void store_solution(struct writer *writer, const struct job *job, const struct solution *solution);

void store_block(struct writer *writer, const struct block *block);
void store_report(struct writer *writer, const struct report *report, int64_t time);

// Returns a batch of `count` claims to fill. When `done` is told that it is stored, each claim has
// its status.
struct claim_batch *store_claims(struct writer *writer, size_t count, write_done *done,
                                 void *context);

// Calls `done` when everything queued so far is on disk.
void store_sync(struct writer *writer, write_done *done, void *context);
