// Loading the factoring state that the last run stored, and freeing it.
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "db/ecm/load.h"
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"
#include "server/pool/ecm/search.h"

struct loading {
    struct ecm_scheduler *scheduler;
    int64_t now;
    struct scheduled_job *job;
    struct scheduled_number *number;
    struct scheduled_batch *batch;
};

static void restore_job(void *context, const struct ecm_job *job, uint32_t number_count) {
    struct loading *loading = context;
    loading->job = scheduler_add_job(loading->scheduler, job, number_count);
    loading->job->last_result = loading->now;
}

static void restore_number(void *context, uint32_t place, const struct curve_plan *plan,
                           const mpz_t modulus) {
    struct loading *loading = context;
    loading->number = &loading->job->numbers[place];
    scheduler_set_plan(loading->scheduler, loading->number, plan, modulus);
}

static void restore_part(void *context, const struct number_part *part) {
    const struct loading *loading = context;
    parts_add(&loading->number->parts, part->value, part->power, part->primality)->done_digits =
        part->done_digits;
}

// The curve's worker is given one lease time to come back and check the other workers' curves.
static void restore_curve(void *context, const struct curve_record *curve) {
    const struct loading *loading = context;
    curves_restore(&loading->number->curves, curve->name.sigma - loading->number->plan.first_sigma,
                   curve);
    scheduler_worker(loading->scheduler, curve->author.worker)->last_seen = loading->now;
}

static void restore_batch(void *context, const struct batch_record *batch) {
    struct loading *loading = context;
    loading->batch = scheduler_add_batch(loading->scheduler, batch);
    scheduler_interrupt(loading->batch);
}

static void restore_lease(void *context, struct lease_record record) {
    const struct loading *loading = context;
    struct curve_lease lease = {.count = record.curves};
    lease.number = scheduler_find_number(loading->scheduler, record.first, &lease.first);
    if (lease.number && lease.count > lease.number->curves.count - lease.first)
        lease.number = NULL;
    scheduler_add_lease(loading->batch, lease);
}

static void restore_dispute(void *context, const struct dispute *dispute) {
    const struct loading *loading = context;
    if (scheduler_find_number(loading->scheduler, dispute->curve, &(uint32_t){0}))
        scheduler_add_dispute(loading->scheduler, dispute);
}

static void forget_batch(void *context, int64_t batch) {
    const struct coordinator *coordinator = context;
    if (writer_of(coordinator))
        store_ecm_batch_end(writer_of(coordinator), batch);
}

void factoring_open(struct coordinator *coordinator, struct db *db) {
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    struct pool *pool = &coordinator->pool;
    coordinator->factoring = allocate(sizeof *coordinator->factoring);
    STAILQ_INIT(&coordinator->factoring->postings);
    scheduler_init(scheduler, &pool->rules, forget_batch, coordinator);
    struct loading loading = {.scheduler = scheduler, .now = coordinator->started};
    int64_t last_job = load_ecm(db, &(struct ecm_loader){&loading, restore_job, restore_number,
                                                         restore_part, restore_curve, restore_batch,
                                                         restore_lease, restore_dispute});
    pool->last_job = MAX(pool->last_job, last_job);

    struct scheduled_job *job;
    TAILQ_FOREACH (job, &scheduler->jobs, link) {
        for (uint32_t i = 0; i < job->number_count; i++)
            scheduler_take_parts(&job->numbers[i]);
        ecm_search_restore(job);
    }
    // Where two batches have one curve, the newer holds it.
    struct scheduled_batch *batch;
    TAILQ_FOREACH (batch, &scheduler->batches, link)
        scheduler_renew(scheduler, batch, loading.now);
    struct worker *worker;
    SLIST_FOREACH (worker, &pool->workers.all, among_all)
        if (worker_is_halted(worker))
            scheduler_release_worker(scheduler, scheduler_id(worker));
}

bool factoring_is_busy(const struct coordinator *coordinator) {
    return coordinator->factoring->tests || coordinator->factoring->recheck;
}

void factoring_close(struct coordinator *coordinator) {
    scheduler_destroy(&coordinator->scheduler);
    free(coordinator->factoring);
}
