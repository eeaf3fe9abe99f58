#include "worker/process/batch_runner.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/state/shared_state.h"

enum { ROUNDS = 256 }; // The server fills the device so many times over only with quick curves.

static bool prepare_width(struct batch_runner *runner, struct batch_room *room,
                          struct error *error) {
    struct ecm_capacity capacity;
    room->bits = ecm_width_at(runner->request.room_count);
    if (!ecm_engine_prepare(runner->engine, room->bits, &capacity, error))
        return false;
    room->curves = capacity.curves;
    return true;
}

static void offer_width(struct shift *shift, struct batch_room room) {
    struct batch_request *request = &shift->runner.request;
    request->rooms[request->room_count++] = room;
    if (batch_runner_is_ready(&shift->runner))
        log_info("%s (%s) passed its %s known answers, of up to %d bits", request->worker,
                 shift->device->model, ECM_NAME, ECM_BITS_MAX);
}

bool batch_runner_open(struct shift *shift, struct error *error) {
    struct batch_runner *runner = &shift->runner;
    shift->request.ecm = options_factor(shift->options);
    runner->engine = ecm_engine_open(shift->device, launch_configs_for_ecm(shift->options));
    runner->request.rounds = ROUNDS;
    COPY_TEXT(runner->request.worker, shift->request.worker);
    for (struct batch_room room; !options_mine(shift->options) && !batch_runner_is_ready(runner);) {
        if (!prepare_width(runner, &room, error))
            return false;
        offer_width(shift, room);
    }
    return true;
}

void batch_runner_close(struct batch_runner *runner) {
    ecm_batch_free(runner->batch);
    ecm_engine_close(runner->engine);
}

// A device that is sound but cannot factor, as for want of memory, is still good for mining.
static bool prepare(struct shift *shift, struct error *error) {
    struct batch_room room;
    shift_begin_tuning(shift);
    bool prepared = prepare_width(&shift->runner, &room, error);
    shift_end_tuning(shift);
    if (prepared) {
        offer_width(shift, room);
    } else if (!shift->device->faulty) {
        log_error("%s cannot factor, and will only mine: %s", shift->request.worker,
                  error->message);
        shift->request.ecm = shift->batches.invited = false;
    }
    shift_wake_link(shift);
    return !shift->device->faulty;
}

static struct ecm_batch *begin(struct ecm_engine *engine, const struct curve_batch *batch,
                               struct error *error) {
    struct ecm_run *runs = allocate(batch->lease_count * sizeof *runs);
    for (size_t i = 0; i < batch->lease_count; i++) {
        const struct batch_lease *lease = &batch->leases[i];
        runs[i] =
            (struct ecm_run){batch->numbers[lease->number], lease->first_sigma, lease->curves};
    }
    struct ecm_batch *begun = ecm_batch_begin(engine, batch->b1, runs, batch->lease_count, error);
    free(runs);
    return begun;
}

static void gather(const struct ecm_batch *run, const struct curve_batch *batch,
                   struct batch_results *results) {
    batch_results_init(results, batch->curves);
    struct curve_result *result = results->curves;
    for (size_t lease = 0; lease < batch->lease_count; lease++)
        for (uint32_t curve = 0; curve < batch->leases[lease].curves; curve++, result++) {
            enum ecm_outcome outcome =
                ecm_batch_result(run, lease, curve, result->x, result->factor);
            result->has_x = outcome == ECM_RESIDUE || outcome == ECM_FACTOR;
        }
}

// With the mutex released. No result leaves the device until a known answer has come after it.
static bool advance(struct shift *shift, struct held_batch *held, double *busy,
                    struct error *error) {
    struct batch_runner *runner = &shift->runner;
    if (!runner->batch && !(runner->batch = begin(runner->engine, &held->batch, error)))
        return false;
    if (!ecm_batch_advance(runner->batch, busy, error))
        return false;
    bool done = ecm_batch_done(runner->batch);
    if (done || clock_steady() >= runner->check_due) {
        if (!ecm_engine_check(runner->engine, held->batch.bits, error))
            return false;
        runner->check_due = clock_steady() + shift->options->check_seconds;
    }
    if (done)
        gather(runner->batch, &held->batch, &held->results);
    return true;
}

static void book(struct shift *shift, struct held_batch *held, double busy) {
    struct worker_counters *counters = &shift->counters;
    struct algo_counters *counts = &counters->by_server[held->server][shift->algo];
    double done = ecm_batch_progress(shift->runner.batch);
    counters->ecm.seconds += counters_add_elapsed(counters, counts, clock_steady());
    counters->ecm.curves += (done - held->done) * held->batch.curves;
    counts->seconds.busy += busy;
    shift->heartbeat->stats.batch_done = held->done = done;
    shift->batches.stepped_at = counters->until;
}

static void let_go(struct shift *shift) {
    pthread_mutex_unlock(&shift->mutex); // A GPU may have one of its launches to finish.
    ecm_batch_free(shift->runner.batch);
    pthread_mutex_lock(&shift->mutex);
    shift->runner.batch = NULL;
    shift->batches.on_device = NULL;
    shift_wake_link(shift);
}

static bool run(struct shift *shift, struct held_batch *held, struct error *error) {
    double busy = 0;
    pthread_mutex_unlock(&shift->mutex);
    bool advanced = advance(shift, held, &busy, error);
    pthread_mutex_lock(&shift->mutex);
    if (!advanced)
        return false;
    book(shift, held, busy);
    if (held->state == HELD_RUNNING && ecm_batch_done(shift->runner.batch)) {
        held->state = HELD_FINISHED;
        let_go(shift);
    }
    if (shift->options->pause_ms > 0)
        shift_pause(shift);
    return true;
}

bool batch_runner_has_work(const struct shift *shift) {
    const struct batch_queue *batches = &shift->batches;
    if (batches->on_device)
        return !batches->too_hot || batches->on_device->state != HELD_RUNNING;
    return batch_queue_find(batches, HELD_WAITING) ||
           (batches->invited && !batch_runner_is_ready(&shift->runner));
}

bool batch_runner_step(struct shift *shift, struct error *error) {
    struct batch_queue *batches = &shift->batches;
    if (!batch_runner_is_ready(&shift->runner))
        return prepare(shift, error);
    if (!batches->on_device) {
        batches->on_device = batch_queue_find(batches, HELD_WAITING);
        batches->on_device->state = HELD_RUNNING;
        batches->on_device->began = clock_steady();
    }
    if (batches->on_device->state == HELD_RUNNING)
        return run(shift, batches->on_device, error);
    let_go(shift);
    return true;
}
