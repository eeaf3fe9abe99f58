// The writes of factoring. Each function copies its arguments and queues a write.
#pragma once

#include "db/ecm/records.h"
#include "db/writer.h"

// Adds the job, or ends it and removes its disputes.
void store_ecm_job(struct writer *writer, const struct ecm_job *job);
void store_ecm_number(struct writer *writer, struct curve_name name,
                      const struct ecm_job_number *number);
// Replaces the number's plan, and removes the old plan's curves.
void store_ecm_plan(struct writer *writer, struct curve_name name, const struct curve_plan *plan,
                    const mpz_t modulus);
void store_ecm_counts(struct writer *writer, struct curve_name name, struct curve_counts counts);

// Replaces the number's parts. `parts` is in ascending order.
void store_ecm_parts(struct writer *writer, struct curve_name name, const struct number_part *parts,
                     size_t count);

void store_ecm_primality(struct writer *writer, struct curve_name name, const mpz_t part,
                         bool prime);
void store_ecm_factor(struct writer *writer, struct curve_name name, const mpz_t factor,
                      unsigned stage);

// The curve must not be stored already.
void store_ecm_curve(struct writer *writer, const struct curve_record *curve,
                     const struct curve_result *result);
void store_ecm_check(struct writer *writer, struct curve_name name, uint32_t checker);

// Removes the worker's curves on this number that no second worker has confirmed. Earlier plans
// then count for nothing towards the size that is being searched.
void store_ecm_void(struct writer *writer, struct curve_name name, uint32_t worker);

// Returns the batch's array of leases, which the caller fills before it returns to the event loop.
struct lease_record *store_ecm_batch(struct writer *writer, const struct batch_record *batch,
                                     size_t lease_count);
void store_ecm_batch_end(struct writer *writer, int64_t batch);

// Records why the worker declines the job. With a NULL reason, it no longer does.
void store_ecm_decline(struct writer *writer, int64_t job, uint32_t worker, const char *reason);

void store_ecm_dispute(struct writer *writer, const struct dispute *dispute);

// Records that the worker gave a wrong result on this curve, and removes the worker's disputes.
void store_ecm_wrong_worker(struct writer *writer, struct curve_name name, uint32_t worker);
