// What the coordinator reads of factoring when it starts.
#pragma once

#include "db/db.h"
#include "db/ecm/records.h"

// Each running job is followed by its numbers, and each number by its parts and curves. Then come
// the batches, newest first, each followed by its leases, and then the disputes. What is loaded is
// known to fit its job, but a lease's job may be over.
struct ecm_loader {
    void *context;
    void (*job)(void *context, const struct ecm_job *job, uint32_t number_count);
    void (*number)(void *context, uint32_t place, const mpz_t value);
    void (*part)(void *context, const struct number_part *part);
    void (*curve)(void *context, const struct curve_record *curve);
    void (*batch)(void *context, const struct batch_record *batch);
    void (*lease)(void *context, struct lease_record lease);
    void (*dispute)(void *context, const struct dispute *dispute);
};

// Returns the highest id that a factoring job has had.
int64_t load_ecm(struct db *db, const struct ecm_loader *loader);
