// Which curves a worker is given.
//
// A device runs a round of curves side by side, so half a round takes nearly as long as a whole.
// Sharing a small job out would end it no sooner. So the first worker to ask gets a full batch,
// from every job that has the same bounds and width. Curves to check come before fresh ones, so
// they share those batches.
#include <math.h>
#include <sys/param.h>

#include "common/clock.h"
#include "server/pool/ecm/scheduler.h"

enum { QUICK_BATCH_SECONDS = 2 };

// Until a worker's own pace is known: 1.5 s for a round of stage 1 at B1 = 50,000 and 512 bits.
#define USUAL_PACE (1.5 / round_cost((struct ecm_bounds){.b1 = 50000}, 512))

static double round_seconds(const struct ecm_worker *ecm_worker, const struct batch_record *batch) {
    return (ecm_worker->pace > 0 ? ecm_worker->pace : USUAL_PACE) *
           round_cost(batch->bounds, batch->bits);
}

void scheduler_enqueue(struct ecm_scheduler *scheduler, struct scheduled_job *job) {
    struct scheduled_job *before = TAILQ_LAST(&scheduler->jobs, scheduled_jobs);
    while (before && before->record.terms.priority < job->record.terms.priority)
        before = TAILQ_PREV(before, scheduled_jobs, link);
    if (before)
        TAILQ_INSERT_AFTER(&scheduler->jobs, before, job, link);
    else
        TAILQ_INSERT_HEAD(&scheduler->jobs, job, link);
}

struct scheduled_number *scheduler_first_number(const struct ecm_worker *ecm_worker,
                                                uint32_t worker, const struct scheduled_job *job) {
    for (uint32_t i = 0; job->demand.unheld > 0 && i < job->number_count; i++) {
        struct scheduled_number *number = &job->numbers[i];
        if (scheduler_capacity_for(ecm_worker, number) &&
            curves_next(&number->curves, 0, worker) < number->curves.count)
            return number;
    }
    return NULL;
}

static struct scheduled_number *first_number(const struct ecm_scheduler *scheduler,
                                             const struct ecm_worker *ecm_worker, uint32_t worker,
                                             int least_priority) {
    if (scheduler->demand.unheld == 0)
        return NULL;
    struct scheduled_number *number = NULL;
    for (const struct scheduled_job *job = TAILQ_FIRST(&scheduler->jobs);
         job && !number && job->record.terms.priority >= least_priority;
         job = TAILQ_NEXT(job, link))
        number = scheduler_first_number(ecm_worker, worker, job);
    return number;
}

// Whether the worker could be given any of the batch's curves, if the batch released them.
static bool could_take_over(const struct scheduled_batch *batch,
                            const struct ecm_worker *ecm_worker, uint32_t worker,
                            int least_priority) {
    for (size_t i = 0; i < batch->lease_count; i++) {
        struct curve_lease lease = batch->leases[i];
        if (!lease.number || lease.number->job->record.terms.priority < least_priority ||
            !scheduler_capacity_for(ecm_worker, lease.number))
            continue;
        for (uint32_t at = lease.first; at < lease.first + lease.count; at++)
            if (curves_may_take_over(&lease.number->curves, at, worker, batch->record.worker))
                return true;
    }
    return false;
}

// Finds a batch that this worker could run from the start in well under the time that the batch has
// left.
static struct scheduled_batch *find_straggler(const struct ecm_scheduler *scheduler,
                                              const struct ecm_worker *ecm_worker, uint32_t worker,
                                              int least_priority) {
    double slack = scheduler->rules->lease_seconds / 4;
    struct scheduled_batch *batch;
    TAILQ_FOREACH (batch, &scheduler->batches, link) {
        // A batch's first moments of progress say little of its pace.
        double watched = (double)(batch->last_seen - batch->mark.time) / MICROSECONDS;
        if (!batch->holding || batch->seconds_left <= slack || watched < slack)
            continue;
        const struct batch_capacity *capacity = scheduler_capacity(ecm_worker, batch->record.bits);
        double seconds = capacity ? ceil((double)batch->curves / capacity->curves) *
                                        round_seconds(ecm_worker, &batch->record)
                                  : INFINITY;
        if (batch->seconds_left > 2 * seconds + slack &&
            could_take_over(batch, ecm_worker, worker, least_priority))
            return batch;
    }
    return NULL;
}

// The slow batch runs on, and whichever results come first are stored.
static void reassign(struct scheduled_batch *straggler) {
    straggler->reassigned = true;
    scheduler_release(straggler);
}

bool scheduler_has_work_for(struct ecm_scheduler *scheduler, uint32_t worker, int least_priority,
                            int64_t now) {
    struct ecm_worker *ecm_worker = scheduler_worker(scheduler, worker);
    ecm_worker->last_seen = now;
    return !scheduler_is_disputing(scheduler, worker) &&
           (first_number(scheduler, ecm_worker, worker, least_priority) ||
            find_straggler(scheduler, ecm_worker, worker, least_priority));
}

// Adds the number's curves until the batch has `most`. Returns whether it added any.
static bool take_from(struct scheduled_batch *batch, struct scheduled_number *number,
                      uint32_t most) {
    struct curves *curves = &number->curves;
    uint32_t worker = batch->record.worker, before = batch->curves, at = 0;
    while (batch->curves < most && batch->lease_count < BATCH_LEASES_MAX &&
           (at = curves_next(curves, at, worker)) < curves->count) {
        uint32_t first = at, past = MIN(curves->count, first + (most - batch->curves));
        while (at < past && curves_may_lease(curves, at, worker))
            at++;
        scheduler_add_lease(batch, (struct curve_lease){number, first, at - first});
    }
    return batch->curves > before;
}

static void fill(const struct ecm_scheduler *scheduler, const struct ecm_worker *ecm_worker,
                 struct scheduled_batch *batch, uint32_t most) {
    size_t numbers = 0;
    struct scheduled_job *job;
    TAILQ_FOREACH (job, &scheduler->jobs, link) {
        for (uint32_t i = 0; job->demand.unheld > 0 && i < job->number_count; i++) {
            if (batch->curves == most || numbers == BATCH_NUMBERS_MAX)
                return;
            struct scheduled_number *number = &job->numbers[i];
            if (!bounds_are_same(number->plan.bounds, batch->record.bounds))
                continue;
            const struct batch_capacity *capacity = scheduler_capacity_for(ecm_worker, number);
            if (capacity && capacity->bits == batch->record.bits)
                numbers += take_from(batch, number, most);
        }
    }
}

struct scheduled_batch *scheduler_assign(struct ecm_scheduler *scheduler, uint32_t worker,
                                         uint32_t most_rounds, int least_priority, int64_t now) {
    const struct ecm_worker *ecm_worker = scheduler_worker(scheduler, worker);
    if (!scheduler_has_work_for(scheduler, worker, least_priority, now))
        return NULL;
    if (!first_number(scheduler, ecm_worker, worker, least_priority))
        reassign(find_straggler(scheduler, ecm_worker, worker, least_priority));

    const struct scheduled_number *first =
        first_number(scheduler, ecm_worker, worker, least_priority);
    struct batch_capacity capacity = *scheduler_capacity_for(ecm_worker, first);
    struct batch_record record = {
        .id = MAX(scheduler->last_batch + 1, now),
        .began = now,
        .worker = worker,
        .bits = capacity.bits,
        .bounds = first->plan.bounds,
    };
    double quick = floor(QUICK_BATCH_SECONDS / round_seconds(ecm_worker, &record));
    double rounds = fmax(fmin(quick, most_rounds), 1);
    struct scheduled_batch *batch = scheduler_add_batch(scheduler, &record);
    fill(scheduler, ecm_worker, batch, (uint32_t)fmin(rounds * capacity.curves, BATCH_CURVES_MAX));
    batch->mark.time = now;
    batch->record.rounds = (batch->curves - 1) / capacity.curves + 1;
    scheduler_renew(scheduler, batch, now);
    if (first->job->record.terms.search) { // It may never end, so it takes turns.
        TAILQ_REMOVE(&scheduler->jobs, first->job, link);
        scheduler_enqueue(scheduler, first->job);
    }
    return batch;
}
