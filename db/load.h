// What the coordinator reads when it starts, inside a transaction on the writable connection.
#pragma once

#include "db/db.h"
#include "db/records.h"

// In a new database, stores the keys that `pool` holds. Then fills `pool` from the database.
void load_pool(struct db *db, struct pool_record *pool);

struct job_loader {
    void *context;
    void (*job)(void *context, const struct job *job, struct job_progress progress);
    void (*searched)(void *context, int64_t job, uint64_t first, uint64_t past); // After its job.
};

// The jobs that are running or ended after `since`, oldest first.
void load_jobs(struct db *db, int64_t since, const struct job_loader *loader);

struct chain_tip load_chain_tip(struct db *db, const char *upstream, const struct algo *algo);
