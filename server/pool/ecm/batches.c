// A batch from its assignment to its end: what it holds, and for how long.
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

// Less progress than this says too little of a pace.
#define LEAST_DONE 0.01

static void set_holding(struct scheduled_batch *batch, bool holding) {
    for (size_t i = 0; batch->holding != holding && i < batch->lease_count; i++) {
        struct curve_lease lease = batch->leases[i];
        for (uint32_t at = lease.first; lease.number && at < lease.first + lease.count; at++)
            (holding ? curves_hold : curves_release)(&lease.number->curves, at,
                                                     batch->record.worker);
    }
    batch->holding = holding;
}

void scheduler_release(struct scheduled_batch *batch) {
    set_holding(batch, false);
}

void scheduler_interrupt(struct scheduled_batch *batch) {
    batch->interrupted = true;
    batch->mark.time = 0;
    batch->seconds_left = 0;
}

void scheduler_drop(struct ecm_scheduler *scheduler, struct scheduled_batch *batch) {
    struct ecm_worker *ecm_worker = scheduler_worker(scheduler, batch->record.worker);
    for (size_t i = 0; i < WORKER_BATCHES_MAX; i++)
        if (ecm_worker->batches[i] == batch)
            ecm_worker->batches[i] = NULL;
    scheduler_release(batch);
    TAILQ_REMOVE(&scheduler->batches, batch, link);
    scheduler->dropped(scheduler->context, batch->record.id);
    free(batch->leases);
    free(batch);
}

void scheduler_finish(struct ecm_scheduler *scheduler, struct scheduled_batch *batch, int64_t now) {
    const struct batch_record *record = &batch->record;
    if (!batch->interrupted)
        scheduler_worker(scheduler, record->worker)->pace =
            (double)MAX(now - record->began, 1) / MICROSECONDS /
            (record->rounds * round_cost(record->bounds, record->bits));
    scheduler_drop(scheduler, batch);
}

// An empty slot, or else that of the batch which has been silent longest.
static size_t choose_slot(const struct ecm_worker *ecm_worker) {
    size_t slot = 0;
    for (size_t i = 1; i < WORKER_BATCHES_MAX && ecm_worker->batches[slot]; i++)
        if (!ecm_worker->batches[i] ||
            ecm_worker->batches[i]->last_seen < ecm_worker->batches[slot]->last_seen)
            slot = i;
    return slot;
}

struct scheduled_batch *scheduler_add_batch(struct ecm_scheduler *scheduler,
                                            const struct batch_record *record) {
    struct ecm_worker *ecm_worker = scheduler_worker(scheduler, record->worker);
    size_t slot = choose_slot(ecm_worker);
    if (ecm_worker->batches[slot])
        scheduler_drop(scheduler, ecm_worker->batches[slot]);
    struct scheduled_batch *batch = ecm_worker->batches[slot] = allocate(sizeof *batch);
    batch->record = *record;
    scheduler->last_batch = MAX(scheduler->last_batch, record->id);
    TAILQ_INSERT_TAIL(&scheduler->batches, batch, link);
    return batch;
}

void scheduler_add_lease(struct scheduled_batch *batch, struct curve_lease lease) {
    batch->leases =
        reserve(batch->leases, &batch->lease_capacity, batch->lease_count + 1, sizeof lease);
    batch->leases[batch->lease_count++] = lease;
    batch->curves += lease.count;
    if (lease.number)
        lease.number->leased = true;
}

struct scheduled_batch *scheduler_find_batch(struct ecm_scheduler *scheduler, uint32_t worker,
                                             int64_t id) {
    const struct ecm_worker *ecm_worker = scheduler_worker(scheduler, worker);
    for (size_t i = 0; i < WORKER_BATCHES_MAX; i++)
        if (ecm_worker->batches[i] && ecm_worker->batches[i]->record.id == id)
            return ecm_worker->batches[i];
    return NULL;
}

static void note_busy(struct scheduled_job *job, bool moving, int64_t now) {
    moving |= job->busy.began && (job->busy.moving || job->demand.open < job->busy.open);
    job->busy.moving = moving;
    if (!job->busy.began || !moving) {
        job->busy.began = now;
        job->busy.open = job->demand.open;
    }
    job->busy.last = now;
}

void scheduler_renew(struct ecm_scheduler *scheduler, struct scheduled_batch *batch, int64_t now) {
    scheduler_worker(scheduler, batch->record.worker)->last_seen = batch->last_seen = now;
    set_holding(batch, !batch->reassigned);
    for (size_t i = 0; i < batch->lease_count; i++)
        if (batch->leases[i].number)
            note_busy(batch->leases[i].number->job, batch->done > 0, now);
}

void scheduler_advance(struct ecm_scheduler *scheduler, struct scheduled_batch *batch, double done,
                       int64_t now) {
    // Progress falls when a worker goes on from a checkpoint.
    if (done == 0 || done < batch->done || !batch->mark.time) {
        batch->mark.time = now;
        batch->mark.done = done;
    }
    double seconds = (double)MAX(now - batch->mark.time, 0) / MICROSECONDS;
    batch->done = done;
    batch->seconds_left = seconds * (1 - done) / fmax(done - batch->mark.done, LEAST_DONE);
    scheduler_renew(scheduler, batch, now);
}

bool scheduler_wants_batch(const struct scheduled_batch *batch) {
    // Results mostly come in order, so the last are the likeliest to be wanted.
    for (size_t i = batch->lease_count; i-- > 0;) {
        struct curve_lease lease = batch->leases[i];
        for (uint32_t at = lease.first + lease.count; lease.number && at-- > lease.first;)
            if (curves_want(&lease.number->curves, at, batch->record.worker))
                return true;
    }
    return false;
}

bool scheduler_is_owed_by(struct ecm_scheduler *scheduler, uint32_t worker) {
    const struct ecm_worker *ecm_worker = scheduler_worker(scheduler, worker);
    for (size_t i = 0; i < WORKER_BATCHES_MAX; i++)
        if (ecm_worker->batches[i] && ecm_worker->batches[i]->holding)
            return true;
    return false;
}

void scheduler_release_worker(struct ecm_scheduler *scheduler, uint32_t worker) {
    struct ecm_worker *ecm_worker = scheduler_worker(scheduler, worker);
    ecm_worker->last_seen = 0;
    ecm_worker->decline_count = 0;
    for (size_t i = 0; i < WORKER_BATCHES_MAX; i++)
        if (ecm_worker->batches[i])
            scheduler_release(ecm_worker->batches[i]);
}

void scheduler_expire(struct ecm_scheduler *scheduler, int64_t now) {
    int64_t since = now - scheduler_lease_time(scheduler);
    struct scheduled_batch *batch;
    TAILQ_FOREACH (batch, &scheduler->batches, link) {
        if (batch->last_seen >= since)
            continue;
        scheduler_release(batch);
        scheduler_interrupt(batch);
    }
    struct scheduled_job *job;
    TAILQ_FOREACH (job, &scheduler->jobs, link)
        if (job->busy.last < since)
            job->busy.began = 0;
    scheduler_expire_declines(scheduler, now);
}
