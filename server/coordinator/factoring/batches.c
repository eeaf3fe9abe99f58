// A worker's dealings with the farm: being called to factor, its batches, and their results.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/ecm/store.h"
#include "server/coordinator/private.h"

static uint32_t id_of(const struct known_worker *known) {
    return (uint32_t)known->record.id;
}

// The priority that a factoring job needs, to come before the posted jobs that this hand could do.
static int priority_to_beat(const struct pool *pool, const struct ecm_worker *state, int64_t now) {
    const struct pool_job *best = pool_choose_job(pool, state->algos, now);
    return pool_is_running_posted(best) ? best->job.priority : INT_MIN;
}

bool factoring_calls(struct coordinator *coordinator, const struct worker *worker,
                     const struct work_request *request, int64_t after_job, int64_t now) {
    const struct pool *pool = &coordinator->pool;
    struct ecm_scheduler *scheduler = &coordinator->factoring.scheduler;
    uint32_t id = id_of(worker->known);
    struct ecm_worker *state = scheduler_worker(scheduler, id);
    // Amid a batch a worker may offer nothing else, so as to be leased nothing else.
    if (memchr(request->algos, true, sizeof request->algos) || !scheduler_is_owed_by(scheduler, id))
        memcpy(state->algos, request->algos, sizeof state->algos);
    state->last_seen = now;
    if (scheduler->job_count == 0)
        return false;
    int least = priority_to_beat(pool, state, now);
    const struct pool_job *current = pool_find_job(pool, after_job);
    if (pool_is_running_posted(current) && spans_held_by(&current->spans, worker->number, now))
        least = MAX(least, current->job.priority + 1);
    return scheduler_has_work_for(scheduler, id, least, now);
}

bool factoring_is_owed_by(struct coordinator *coordinator, const struct known_worker *known) {
    return scheduler_is_owed_by(&coordinator->factoring.scheduler, id_of(known));
}

void factoring_control(struct coordinator *coordinator, const struct known_worker *known) {
    if (known->record.control == CONTROL_PAUSED || known->record.control == CONTROL_STOPPED)
        scheduler_release_worker(&coordinator->factoring.scheduler, id_of(known));
}

static struct worker *greet(struct coordinator *coordinator, const char *name, int64_t now,
                            struct caller caller) {
    struct worker *worker = workers_greet(coordinator, name, now, caller);
    if (worker)
        worker->known->interrupted = now;
    return worker;
}

struct pending_batch {
    struct coordinator *coordinator;
    struct caller caller;
    struct curve_batch batch;
};

static void finish_batch(void *context, bool stored) {
    struct pending_batch *pending = context;
    struct caller caller = pending->caller;
    if (stored)
        caller.functions->batch(caller.context, &pending->batch);
    else
        caller.functions->unavailable(caller.context, writer_trouble(pending->coordinator->writer));
    curve_batch_destroy(&pending->batch);
    free(pending);
}

// A number's leases lie together.
static struct curve_batch describe(const struct scheduled_batch *batch, double seconds) {
    struct curve_batch wire = {
        .b1 = batch->record.b1,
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
            mpz_init_set(wire.numbers[wire.number_count++], lease->number->value);
        wire.leases[i] =
            (struct batch_lease){(uint32_t)wire.number_count - 1,
                                 curve_name_of(lease->number, lease->first).sigma, lease->count};
    }
    return wire;
}

// It is on disk first, or after a crash its results would mean nothing.
static void grant(struct coordinator *coordinator, const struct scheduled_batch *batch,
                  struct caller caller) {
    struct lease_record *records =
        store_ecm_batch(coordinator->writer, &batch->record, batch->lease_count);
    for (size_t i = 0; i < batch->lease_count; i++) {
        struct curve_lease lease = batch->leases[i];
        records[i] = (struct lease_record){curve_name_of(lease.number, lease.first), lease.count};
    }
    struct pending_batch *pending = allocate(sizeof *pending);
    *pending = (struct pending_batch){coordinator, caller,
                                      describe(batch, coordinator->pool.rules.lease_seconds)};
    store_sync(coordinator->writer, finish_batch, pending);
}

void coordinator_deal(struct coordinator *coordinator, const struct batch_request *request,
                      struct caller caller) {
    int64_t now = clock_now();
    struct worker *worker = greet(coordinator, request->worker, now, caller);
    if (!worker || !coordinator_admit(coordinator, caller))
        return;
    struct ecm_scheduler *scheduler = &coordinator->factoring.scheduler;
    uint32_t id = id_of(worker->known);
    int least = priority_to_beat(&coordinator->pool, scheduler_worker(scheduler, id), now);
    // A caller that has gone would sit on the curves for a whole term.
    bool able = worker->known->record.control == CONTROL_RUNNING &&
                caller.functions->connected(caller.context);
    const struct scheduled_batch *batch =
        able ? scheduler_assign(scheduler, id, request, least, now) : NULL;
    if (!batch) {
        caller.functions->carry_on(caller.context);
        return;
    }
    roster_rest(worker, NULL);
    grant(coordinator, batch, caller);
}

static struct scheduled_batch *find_batch(struct ecm_scheduler *scheduler,
                                          const struct worker *worker, const char *text) {
    uint64_t id;
    return decimal_parse(text, 1, INT64_MAX, &id, &(struct error){""})
               ? scheduler_find_batch(scheduler, id_of(worker->known), (int64_t)id)
               : NULL;
}

static enum batch_status status_of(const struct worker *worker,
                                   const struct scheduled_batch *batch) {
    enum control control = worker->known->record.control;
    if (control == CONTROL_PAUSED || control == CONTROL_STOPPED)
        return control == CONTROL_PAUSED ? BATCH_PAUSED : BATCH_STOPPED;
    return batch && scheduler_wants_batch(batch) ? BATCH_CARRY_ON : BATCH_UNWANTED;
}

static void answer_heard(struct caller caller, const void *answer) {
    caller.functions->batch_heard(caller.context, answer);
}

void coordinator_advance(struct coordinator *coordinator, const struct batch_progress *progress,
                         struct caller caller) {
    int64_t now = clock_now();
    struct worker *worker = greet(coordinator, progress->worker, now, caller);
    if (!worker)
        return;
    struct ecm_scheduler *scheduler = &coordinator->factoring.scheduler;
    struct scheduled_batch *batch = find_batch(scheduler, worker, progress->batch);
    struct batch_answer answer = {status_of(worker, progress->release ? NULL : batch)};
    if (answer.status == BATCH_CARRY_ON)
        scheduler_advance(scheduler, batch, progress->done, now);
    else if (batch && (progress->release || answer.status == BATCH_UNWANTED))
        scheduler_drop(scheduler, batch);
    answer_heard(caller, &answer);
}

// A factor that divides is true, whatever else its worker gets wrong.
static void take_factor(struct coordinator *coordinator, const struct worker *worker,
                        struct curve_place place, const mpz_t factor) {
    struct curve_name name = curve_name_of(place.number, place.index);
    store_ecm_factor(coordinator->writer, name, factor);
    if (!scheduler_split(place.number, factor))
        return;
    place.number->parts_changed = true;
    log_info("%s has split numbers[%u] of job %s: sigma %u gives a factor of %u digits",
             worker->name, name.number, job_id_text(name.job).text, name.sigma,
             number_digits(factor));
}

// Returns whether it is the curve's first.
static bool take_result(struct coordinator *coordinator, const struct worker *worker,
                        const struct scheduled_batch *batch, struct curve_place place,
                        const struct curve_result *result, int64_t now) {
    struct ecm_scheduler *scheduler = &coordinator->factoring.scheduler;
    struct curve_name name = curve_name_of(place.number, place.index);
    const struct curve *curve = &place.number->curves.all[place.index];
    enum result_status status = scheduler_add_result(scheduler, batch, place, result, now);
    if (status == RESULT_FIRST) {
        store_ecm_curve(coordinator->writer,
                        &(struct curve_record){name, curve->author, .whole = curve->whole}, result);
    } else if (status == RESULT_AGREES) {
        store_ecm_check(coordinator->writer, name, batch->record.worker);
    } else if (status == RESULT_DIFFERS) {
        store_ecm_dispute(coordinator->writer, &scheduler->disputes[scheduler->dispute_count - 1]);
        log_warning("%s and %s differ on sigma %u of job %s, which the server will run itself",
                    workers_by_id(coordinator, curve->author.worker)->record.name, worker->name,
                    name.sigma, job_id_text(name.job).text);
    }
    if (mpz_cmp_ui(result->factor, 1) > 0 && mpz_cmp(result->factor, place.number->value) < 0)
        take_factor(coordinator, worker, place, result->factor);
    return status == RESULT_FIRST;
}

static bool take_results(struct coordinator *coordinator, const struct worker *worker,
                         const struct scheduled_batch *batch, const struct batch_results *results,
                         uint32_t *stored, struct error *error) {
    int64_t now = clock_now();
    struct curve_place *places = allocate(results->count * sizeof *places);
    bool valid = scheduler_place_results(batch, results, places, error);
    for (uint32_t i = 0; valid && i < results->count; i++) {
        struct scheduled_number *number = places[i].number;
        if (!number)
            continue;
        *stored += take_result(coordinator, worker, batch, places[i], &results->curves[i], now);
        if (i + 1 < results->count && places[i + 1].number == number)
            continue;
        store_ecm_counts(coordinator->writer, curve_name_of(number, 0), number->curves.counts);
        if (number->parts_changed)
            factoring_store_parts(coordinator, number);
    }
    free(places);
    return valid;
}

bool coordinator_take_results(struct coordinator *coordinator, const struct batch_results *results,
                              struct caller caller, struct error *error) {
    int64_t now = clock_now();
    struct worker *worker = greet(coordinator, results->worker, now, caller);
    if (!worker || !coordinator_admit(coordinator, caller))
        return true;
    struct ecm_scheduler *scheduler = &coordinator->factoring.scheduler;
    struct scheduled_batch *batch = worker->known->record.control == CONTROL_STOPPED
                                        ? NULL
                                        : find_batch(scheduler, worker, results->batch);
    struct batch_answer answer = {0};
    if (batch && !take_results(coordinator, worker, batch, results, &answer.stored, error))
        return false;
    answer.status = status_of(worker, batch);
    if (answer.status == BATCH_CARRY_ON)
        scheduler_renew(scheduler, batch, now);
    else if (batch && answer.status == BATCH_UNWANTED)
        scheduler_finish(scheduler, batch, now);
    factoring_review(coordinator);
    // Even where they add nothing, as their first sending may not be on disk yet.
    coordinator_after_sync(coordinator, caller, answer_heard, &answer, sizeof answer);
    return true;
}
