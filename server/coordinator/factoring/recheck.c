// Settling disputes. A third worker might not be there, or share a fault, so the coordinator runs
// the curve itself, one at a time and off the loop.
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "db/ecm/store.h"
#include "kernels/ecm/stage1.h"
#include "server/coordinator/private.h"

struct trial {
    uv_work_t work;
    struct coordinator *coordinator;
    struct dispute dispute;
    mpz_t number;
    uint64_t b1;
    atomic_bool abandoned;
    uint32_t digest; // The true one.
};

static bool is_wanted(void *trial) {
    return !((struct trial *)trial)->abandoned;
}

static void run(uv_work_t *work) {
    struct trial *trial = CONTAINER_OF(work, struct trial, work);
    struct ecm_result truth;
    mpz_inits(truth.x, truth.factor, NULL);
    if (ecm_stage1(trial->number, trial->dispute.curve.sigma, trial->b1, is_wanted, trial, &truth))
        trial->digest = curve_result_digest(
            &(struct curve_result){{*truth.factor},
                                   {*truth.x},
                                   truth.outcome == ECM_RESIDUE || truth.outcome == ECM_FACTOR});
    mpz_clears(truth.x, truth.factor, NULL);
}

// Returns how many curves are to be run again.
static uint32_t void_results(struct coordinator *coordinator, uint32_t worker) {
    uint32_t total = 0;
    struct scheduled_job *job;
    TAILQ_FOREACH (job, &coordinator->factoring.scheduler.jobs, link) {
        for (uint32_t i = 0; i < job->number_count; i++) {
            struct scheduled_number *number = &job->numbers[i];
            uint32_t count = curves_void(&number->curves, worker);
            if (count == 0)
                continue;
            store_ecm_void(coordinator->writer, curve_name_of(number, 0), worker);
            store_ecm_counts(coordinator->writer, curve_name_of(number, 0), number->curves.counts);
            total += count;
        }
    }
    return total;
}

static void convict(struct coordinator *coordinator, struct curve_name curve, uint32_t worker) {
    struct known_worker *known = workers_by_id(coordinator, worker);
    scheduler_drop_worker(&coordinator->factoring.scheduler, worker);
    store_ecm_wrong_worker(coordinator->writer, curve, worker);
    log_error("%s gave a wrong result for sigma %u of job %s, so %u of its curves are thrown away",
              known->record.name, curve.sigma, job_id_text(curve.job).text,
              void_results(coordinator, worker));
    workers_stop(coordinator, known, "a wrong residue");
}

// Disputes are tried oldest first, so one that is on trial stays the first until it ends.
static bool is_moot(const struct factoring *factoring) {
    return factoring->dismissed || factoring->scheduler.dispute_count == 0 ||
           memcmp(factoring->scheduler.disputes, &factoring->trial->dispute,
                  sizeof(struct dispute)) != 0;
}

// The two sides differ, so at least one is convicted, and that ends the dispute.
static void finish(uv_work_t *work, int status) {
    struct trial *trial = CONTAINER_OF(work, struct trial, work);
    struct coordinator *coordinator = trial->coordinator;
    bool stands = !trial->abandoned && !is_moot(&coordinator->factoring);
    for (size_t i = 0; stands && i < COUNT_OF(trial->dispute.sides); i++)
        if (trial->dispute.sides[i].digest != trial->digest)
            convict(coordinator, trial->dispute.curve, trial->dispute.sides[i].worker);
    mpz_clear(trial->number);
    free(trial);
    coordinator->factoring.trial = NULL;
}

void referee_resume(struct coordinator *coordinator) {
    struct factoring *factoring = &coordinator->factoring;
    if (factoring->trial && is_moot(factoring))
        factoring->trial->abandoned = true;
    if (factoring->trial || factoring->dismissed || factoring->scheduler.dispute_count == 0)
        return;
    struct trial *trial = factoring->trial = allocate(sizeof *trial);
    trial->coordinator = coordinator;
    trial->dispute = factoring->scheduler.disputes[0];
    const struct scheduled_number *number =
        scheduler_find_number(&factoring->scheduler, trial->dispute.curve, &(uint32_t){0});
    mpz_init_set(trial->number, number->value);
    trial->b1 = number->job->record.terms.b1;
    uv_queue_work(coordinator->tick.loop, &trial->work, run, finish);
}
