// The factoring state that the server reads when it starts.
#pragma once

#include "db/db.h"
#include "db/ecm/records.h"

// The callbacks come in this order. First each running job, followed by its numbers, each number
// followed by its parts and curves. Then the batches, newest first, each followed by its leases.
// Last the disputes. Each curve has been checked to lie in its number's plan, but a lease may
// belong to a plan or a job that has ended.
struct ecm_loader {
    void *context;
    void (*job)(void *context, const struct ecm_job *job, uint32_t number_count);
    void (*number)(void *context, uint32_t place, const struct curve_plan *plan,
                   const mpz_t modulus);
    void (*part)(void *context, const struct number_part *part);
    void (*curve)(void *context, const struct curve_record *curve);
    void (*batch)(void *context, const struct batch_record *batch);
    void (*lease)(void *context, struct lease_record lease);
    void (*dispute)(void *context, const struct dispute *dispute);
};

// Returns the highest id that a factoring job has had.
int64_t load_ecm(struct db *db, const struct ecm_loader *loader);
