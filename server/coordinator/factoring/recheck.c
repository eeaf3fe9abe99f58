// Settling disputes. There may be no third worker, or it may have the same fault, so the
// coordinator runs the curve itself, one at a time and off the loop.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "db/ecm/store.h"
#include "kernels/ecm/single.h"
#include "server/coordinator/factoring/private.h"

struct recheck {
    uv_work_t work;
    struct coordinator *coordinator;
    struct dispute dispute;
    mpz_t number;
    struct ecm_bounds bounds;
    atomic_bool abandoned;
    uint32_t digest; // Of the true result.
};

static bool is_wanted(void *recheck) {
    return !((struct recheck *)recheck)->abandoned;
}

static void run(uv_work_t *work) {
    struct recheck *recheck = CONTAINER_OF(work, struct recheck, work);
    struct ecm_result truth;
    mpz_inits(truth.x, truth.factor, truth.factor2, NULL);
    if (ecm_run_single(recheck->number, recheck->dispute.curve.sigma, recheck->bounds, is_wanted,
                       recheck, &truth))
        recheck->digest = curve_result_digest(
            &(struct curve_result){{*truth.factor},
                                   {*truth.x},
                                   truth.outcome == ECM_RESIDUE || truth.outcome == ECM_FACTOR,
                                   {*truth.factor2}});
    mpz_clears(truth.x, truth.factor, truth.factor2, NULL);
}

// Returns how many curves are to be run again.
static uint32_t void_results(struct coordinator *coordinator, uint32_t worker) {
    uint32_t total = 0;
    struct scheduled_job *job;
    TAILQ_FOREACH (job, &coordinator->scheduler.jobs, link) {
        for (uint32_t i = 0; i < job->number_count; i++) {
            struct scheduled_number *number = &job->numbers[i];
            bool has_earlier = number->plan.curves > 0 && number->plan.before > 0;
            uint32_t count = curves_void(&number->curves, worker);
            if (count == 0 && !has_earlier)
                continue;
            number->plan.before = 0; // Nothing says who ran the size's earlier plans.
            store_ecm_void(writer_of(coordinator), curve_name_of(number, 0), worker);
            store_ecm_counts(writer_of(coordinator), curve_name_of(number, 0),
                             number->curves.counts);
            total += count;
        }
    }
    return total;
}

static void stop_wrong_worker(struct coordinator *coordinator, struct curve_name curve,
                              uint32_t worker) {
    struct worker *known = worker_table_by_id(&coordinator->pool.workers, worker);
    scheduler_drop_worker(&coordinator->scheduler, worker);
    store_ecm_wrong_worker(writer_of(coordinator), curve, worker);
    log_error("%s gave a wrong result for sigma %u of job %s, so %u of its curves are thrown away",
              known->record.name, curve.sigma, job_id_text(curve.job).text,
              void_results(coordinator, worker));
    workers_stop(coordinator, known, "a wrong residue");
}

// Disputes are rechecked oldest first, so the one under way stays the first until it ends.
static bool is_obsolete(const struct coordinator *coordinator) {
    return coordinator->stopping || coordinator->scheduler.dispute_count == 0 ||
           memcmp(coordinator->scheduler.disputes, &coordinator->factoring->recheck->dispute,
                  sizeof(struct dispute)) != 0;
}

// The two sides differ, so at least one is wrong, and stopping that worker ends the dispute.
static void finish(uv_work_t *work, int status) {
    struct recheck *recheck = CONTAINER_OF(work, struct recheck, work);
    struct coordinator *coordinator = recheck->coordinator;
    bool stands = !recheck->abandoned && !is_obsolete(coordinator);
    for (size_t i = 0; stands && i < COUNT_OF(recheck->dispute.sides); i++)
        if (recheck->dispute.sides[i].digest != recheck->digest)
            stop_wrong_worker(coordinator, recheck->dispute.curve,
                              recheck->dispute.sides[i].worker);
    mpz_clear(recheck->number);
    free(recheck);
    coordinator->factoring->recheck = NULL;
}

void recheck_resume(struct coordinator *coordinator) {
    struct factoring *factoring = coordinator->factoring;
    if (factoring->recheck && is_obsolete(coordinator))
        factoring->recheck->abandoned = true;
    if (factoring->recheck || coordinator->stopping || coordinator->scheduler.dispute_count == 0)
        return;
    struct recheck *recheck = factoring->recheck = allocate(sizeof *recheck);
    recheck->coordinator = coordinator;
    recheck->dispute = coordinator->scheduler.disputes[0];
    const struct scheduled_number *number =
        scheduler_find_number(&coordinator->scheduler, recheck->dispute.curve, &(uint32_t){0});
    mpz_init_set(recheck->number, number->modulus);
    recheck->bounds = number->plan.bounds;
    uv_queue_work(coordinator->tick.loop, &recheck->work, run, finish);
}
