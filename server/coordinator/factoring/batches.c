// Factoring as workers see it: when to start, their batches, and their results.
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"
#include "server/pool/ecm/search.h"

// The priority that a factoring job needs to come before the posted searches that this worker could
// do.
static int priority_to_beat(struct job_chooser *chooser, const struct ecm_worker *ecm_worker) {
    const struct pool_job *best = pool_choose_job(chooser, ecm_worker->algos);
    return pool_is_running_posted(best) ? best->job.priority : INT_MIN;
}

bool factoring_has_work_for(struct coordinator *coordinator, const struct worker *worker,
                            const struct work_request *request, int64_t after_job,
                            struct job_chooser *chooser) {
    int64_t now = chooser->now;
    const struct pool *pool = &coordinator->pool;
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    uint32_t id = scheduler_id(worker);
    struct ecm_worker *ecm_worker = scheduler_worker(scheduler, id);
    // During a batch a worker lists no algorithms, so that it gets no lease. Its earlier list is
    // kept, as it still decides the priority to beat.
    if (memchr(request->algos, true, sizeof request->algos) || !scheduler_is_owed_by(scheduler, id))
        memcpy(ecm_worker->algos, request->algos, sizeof ecm_worker->algos);
    scheduler_note_process(ecm_worker, worker->record.process);
    ecm_worker->last_seen = now;
    if (scheduler->job_count == 0)
        return false;
    int least = priority_to_beat(chooser, ecm_worker);
    const struct pool_job *current = pool_find_job(pool, after_job);
    if (pool_is_running_posted(current) && spans_held_by(&current->spans, worker->record.id, now))
        least = MAX(least, current->job.priority + 1);
    return scheduler_has_work_for(scheduler, id, least, now);
}

// A worker that factors makes no hashes, which the alerts must not take for slowness.
static struct worker *admit_worker(struct coordinator *coordinator, const char *name,
                                   const struct principal *principal, struct reply_to to) {
    struct worker *worker = workers_admit(coordinator, name, principal, to);
    if (!worker)
        return NULL;
    worker->interrupted = worker->record.last_seen;
    scheduler_note_process(scheduler_worker(&coordinator->scheduler, scheduler_id(worker)),
                           worker->record.process);
    return worker;
}

// The batch as it is sent. The leases of one number are adjacent.
static struct curve_batch describe(const struct scheduled_batch *batch, double seconds) {
    struct curve_batch wire = {
        .b1 = batch->record.bounds.b1,
        .b2 = batch->record.bounds.b2,
        .bits = batch->record.bits,
        .numbers = allocate(batch->lease_count * sizeof *wire.numbers),
        .leases = allocate(batch->lease_count * sizeof *wire.leases),
        .lease_count = batch->lease_count,
        .curves = batch->curves,
        .expires_in_seconds = seconds,
    };
    COPY_TEXT(wire.id, decimal_text((uint64_t)batch->record.id).text);
    for (size_t i = 0; i < batch->lease_count; i++) {
        const struct curve_lease *lease = &batch->leases[i];
        if (i == 0 || lease->number != lease[-1].number)
            mpz_init_set(wire.numbers[wire.number_count++], lease->number->modulus);
        wire.leases[i] =
            (struct batch_lease){(uint32_t)wire.number_count - 1,
                                 curve_name_of(lease->number, lease->first).sigma, lease->count};
    }
    return wire;
}

// A worker that is given a job's curves is no longer shown as declining it, unless it declines
// others of them.
static void clear_declines(struct coordinator *coordinator, const struct scheduled_batch *batch) {
    uint32_t worker = batch->record.worker;
    const struct ecm_worker *ecm_worker = scheduler_worker(&coordinator->scheduler, worker);
    for (size_t i = 0; i < batch->lease_count; i++) {
        const struct scheduled_job *job = batch->leases[i].number->job;
        if ((i == 0 || job != batch->leases[i - 1].number->job) &&
            !scheduler_declined(ecm_worker, job))
            store_ecm_decline(writer_of(coordinator), job->record.id, worker, NULL);
    }
}

// The batch is stored before it is sent, or after a crash its results could not be matched to
// curves.
static void grant(struct coordinator *coordinator, const struct scheduled_batch *batch,
                  struct reply_to to) {
    struct lease_record *records =
        store_ecm_batch(writer_of(coordinator), &batch->record, batch->lease_count);
    for (size_t i = 0; i < batch->lease_count; i++) {
        struct curve_lease lease = batch->leases[i];
        records[i] = (struct lease_record){curve_name_of(lease.number, lease.first), lease.count};
    }
    clear_declines(coordinator, batch);
    struct reply reply = {REPLY_BATCH,
                          .batch = describe(batch, coordinator->pool.rules.lease_seconds)};
    reply_after_commit(to, &reply, writer_of(coordinator));
}

// A search chooses its bounds for the farm, and may have done so before it knew this worker.
static void learn(struct coordinator *coordinator, uint32_t worker,
                  const struct batch_request *request, int64_t now) {
    if (!scheduler_learn(scheduler_worker(&coordinator->scheduler, worker), request, now))
        return;
    struct scheduled_job *job;
    TAILQ_FOREACH (job, &coordinator->scheduler.jobs, link) {
        ecm_search_reconsider(job);
        factoring_advance(coordinator, job, now);
        factoring_store_decline(coordinator, job, worker);
    }
}

void coordinator_assign_batch(struct coordinator *coordinator, const struct batch_request *request,
                              const struct principal *principal, struct reply_to to) {
    struct worker *worker = admit_worker(coordinator, request->worker, principal, to);
    if (!worker || !admit_write(coordinator, to))
        return;
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    uint32_t id = scheduler_id(worker);
    int64_t now = clock_now();
    struct job_chooser chooser = pool_chooser(&coordinator->pool, now);
    int least = priority_to_beat(&chooser, scheduler_worker(scheduler, id));
    // A worker that has gone would hold the curves until the batch ran out.
    bool able = worker->record.control == CONTROL_RUNNING && to.is_connected(to.context);
    if (able)
        learn(coordinator, id, request, now);
    const struct scheduled_batch *batch =
        able ? scheduler_assign(scheduler, id, request->rounds, least, now) : NULL;
    if (!batch) {
        reply_send(to, &(struct reply){REPLY_DONE});
        return;
    }
    worker_rest(worker, NULL);
    grant(coordinator, batch, to);
}

static struct scheduled_batch *find_batch(struct ecm_scheduler *scheduler,
                                          const struct worker *worker, const char *text) {
    uint64_t id;
    return decimal_parse(text, 1, INT64_MAX, &id, &(struct error){""})
               ? scheduler_find_batch(scheduler, scheduler_id(worker), (int64_t)id)
               : NULL;
}

static enum batch_status status_of(const struct worker *worker,
                                   const struct scheduled_batch *batch) {
    if (worker_is_halted(worker))
        return worker->record.control == CONTROL_PAUSED ? BATCH_PAUSED : BATCH_STOPPED;
    return batch && scheduler_wants_batch(batch) ? BATCH_CARRY_ON : BATCH_UNWANTED;
}

static void take_decline(struct coordinator *coordinator, const struct worker *worker,
                         const struct batch_record *batch, const char *reason) {
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    log_warning("%s declines curves of %u bits at B1 = %" PRIu64 " and B2 = %" PRIu64 ": %s",
                worker->record.name, batch->bits, batch->bounds.b1, batch->bounds.b2, reason);
    scheduler_decline(scheduler, batch, reason, clock_now());
    struct scheduled_job *job;
    TAILQ_FOREACH (job, &scheduler->jobs, link)
        factoring_store_decline(coordinator, job, batch->worker);
    mark_changed(coordinator, CHANGED_POSTED_JOBS);
}

void coordinator_take_progress(struct coordinator *coordinator,
                               const struct batch_progress *progress,
                               const struct principal *principal, struct reply_to to) {
    struct worker *worker = admit_worker(coordinator, progress->worker, principal, to);
    if (!worker)
        return;
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    struct scheduled_batch *batch = find_batch(scheduler, worker, progress->batch);
    struct batch_answer answer = {status_of(worker, progress->release ? NULL : batch)};
    if (batch && *progress->declined)
        take_decline(coordinator, worker, &batch->record, progress->declined);
    if (answer.status == BATCH_CARRY_ON)
        scheduler_advance(scheduler, batch, progress->done, clock_now());
    else if (batch && (progress->release || answer.status == BATCH_UNWANTED))
        scheduler_drop(scheduler, batch);
    reply_send(to, &(struct reply){REPLY_BATCH_STATUS, .batch_status = answer});
}

void coordinator_take_results(struct coordinator *coordinator, const struct batch_results *results,
                              const struct principal *principal, struct reply_to to) {
    struct worker *worker = admit_worker(coordinator, results->worker, principal, to);
    if (!worker || !admit_write(coordinator, to))
        return;
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    struct scheduled_batch *batch = worker->record.control == CONTROL_STOPPED
                                        ? NULL
                                        : find_batch(scheduler, worker, results->batch);
    struct batch_answer answer = {0};
    struct error error;
    if (batch &&
        !factoring_take_results(coordinator, worker, batch, results, &answer.stored, &error)) {
        reply_refuse(to, REFUSAL_INVALID, error.message);
        return;
    }
    answer.status = status_of(worker, batch);
    if (answer.status == BATCH_CARRY_ON)
        scheduler_renew(scheduler, batch, clock_now());
    else if (batch && answer.status == BATCH_UNWANTED)
        scheduler_finish(scheduler, batch, clock_now());
    factoring_review(coordinator);
    // Even repeated results wait for the commit, as their first copy may not be on disk yet.
    reply_after_commit(to, &(struct reply){REPLY_BATCH_STATUS, .batch_status = answer},
                       writer_of(coordinator));
}
