// Results, and the disputes that come of those which differ.
#include <sys/param.h>

#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

static bool check_result(const struct scheduled_number *number, const struct curve_result *result,
                         struct error *error) {
    if (!number->plan.bounds.b2 && mpz_cmp_ui(result->factor2, 1) != 0)
        return fail(error, "has a factor2, but no stage 2");
    return curve_result_check(result, number->modulus, error);
}

bool scheduler_place_results(const struct scheduled_batch *batch,
                             const struct batch_results *results, struct curve_place *places,
                             struct error *error) {
    if (results->first + results->count > batch->curves)
        return fail(error, "results go past the batch's %u curves", batch->curves);
    const struct curve_lease *lease = batch->leases;
    for (uint32_t i = 0, offset = results->first; i < results->count; i++, offset++) {
        for (; offset >= lease->count; lease++)
            offset -= lease->count;
        places[i] = (struct curve_place){lease->number, lease->first + offset};
        if (lease->number && !check_result(lease->number, &results->curves[i], error))
            return fail(error, "curve %u, of sigma %u, %s", results->first + i,
                        curve_name_of(lease->number, places[i].index).sigma, error->message);
    }
    return true;
}

static bool is_party(const struct dispute *dispute, uint32_t worker) {
    return dispute->sides[0].worker == worker || dispute->sides[1].worker == worker;
}

static bool is_known(const struct ecm_scheduler *scheduler, const struct dispute *dispute) {
    for (size_t i = 0; i < scheduler->dispute_count; i++)
        if (is_party(&scheduler->disputes[i], dispute->sides[0].worker) &&
            is_party(&scheduler->disputes[i], dispute->sides[1].worker))
            return true;
    return false;
}

void scheduler_add_dispute(struct ecm_scheduler *scheduler, const struct dispute *dispute) {
    scheduler->disputes = reserve(scheduler->disputes, &scheduler->dispute_capacity,
                                  scheduler->dispute_count + 1, sizeof *dispute);
    scheduler->disputes[scheduler->dispute_count++] = *dispute;
}

enum result_status scheduler_add_result(struct ecm_scheduler *scheduler,
                                        const struct scheduled_batch *batch,
                                        struct curve_place place, const struct curve_result *result,
                                        int64_t now) {
    struct scheduled_number *number = place.number;
    struct result_digest digest = {batch->record.worker, curve_result_digest(result)};
    bool whole = mpz_cmp(result->factor, number->modulus) == 0 ||
                 mpz_cmp(result->factor2, number->modulus) == 0;
    enum result_status status = curves_add_result(&number->curves, place.index, digest, whole);
    if (status == RESULT_FIRST) {
        number->job->last_result = now;
        number->job->longest_batch = MAX(number->job->longest_batch, now - batch->record.began);
    }
    if (status != RESULT_DIFFERS)
        return status;
    struct dispute dispute = {curve_name_of(number, place.index),
                              {number->curves.all[place.index].author, digest}};
    if (is_known(scheduler, &dispute))
        return RESULT_REPEATED;
    scheduler_add_dispute(scheduler, &dispute);
    return RESULT_DIFFERS;
}

bool scheduler_is_disputing(const struct ecm_scheduler *scheduler, uint32_t worker) {
    for (size_t i = 0; i < scheduler->dispute_count; i++)
        if (is_party(&scheduler->disputes[i], worker))
            return true;
    return false;
}

static bool rests_on(const struct scheduled_job *job, uint32_t worker) {
    for (uint32_t i = 0; i < job->number_count; i++)
        if (curves_rest_on(&job->numbers[i].curves, worker))
            return true;
    return false;
}

bool scheduler_is_disputed(const struct ecm_scheduler *scheduler, const struct scheduled_job *job) {
    for (size_t i = 0; i < scheduler->dispute_count; i++) {
        const struct dispute *dispute = &scheduler->disputes[i];
        if (dispute->curve.job == job->record.id || rests_on(job, dispute->sides[0].worker) ||
            rests_on(job, dispute->sides[1].worker))
            return true;
    }
    return false;
}

static void end_disputes(struct ecm_scheduler *scheduler, int64_t job, uint32_t worker) {
    size_t kept = 0;
    for (size_t i = 0; i < scheduler->dispute_count; i++)
        if (scheduler->disputes[i].curve.job != job && !is_party(&scheduler->disputes[i], worker))
            scheduler->disputes[kept++] = scheduler->disputes[i];
    scheduler->dispute_count = kept;
}

void scheduler_end_disputes(struct ecm_scheduler *scheduler, int64_t job) {
    end_disputes(scheduler, job, 0);
}

void scheduler_drop_worker(struct ecm_scheduler *scheduler, uint32_t worker) {
    end_disputes(scheduler, 0, worker);
    const struct ecm_worker *ecm_worker = scheduler_worker(scheduler, worker);
    for (size_t i = 0; i < WORKER_BATCHES_MAX; i++)
        if (ecm_worker->batches[i])
            scheduler_drop(scheduler, ecm_worker->batches[i]);
}
