#include "worker/process/batch_runner.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/options/launch_configs.h"
#include "worker/process/idle.h"

enum { ROUNDS = 256 }; // If its curves are quick, a batch may fill the device this many times.

// Prepares the first width that has not been offered yet.
static bool prepare_width(struct batch_runner *runner, struct batch_capacity *offer,
                          struct error *error) {
    struct ecm_capacity capacity;
    offer->bits = ecm_width_at(runner->shared->batch_request.capacity_count);
    if (!ecm_engine_prepare(runner->engine, offer->bits, &capacity, error))
        return false;
    offer->curves = capacity.curves;
    return true;
}

static void offer_width(struct shared_state *shared, struct batch_capacity offer) {
    struct batch_request *request = &shared->batch_request;
    request->capacities[request->capacity_count++] = offer;
    if (shared_state_can_factor(shared))
        log_info("%s (%s) passed its %s known answers, of up to %d bits", request->worker,
                 shared->device->model, ECM_NAME, ECM_BITS_MAX);
}

bool batch_runner_open(struct batch_runner *runner, struct shared_state *shared,
                       struct error *error) {
    *runner = (struct batch_runner){
        .shared = shared,
        .engine = ecm_engine_open(shared->device, launch_configs_for_ecm(shared->options)),
    };
    shared->request.ecm = options_factor(shared->options);
    shared->batch_request.rounds = ROUNDS;
    COPY_TEXT(shared->batch_request.worker, shared->request.worker);
    while (!options_mine(shared->options) && !shared_state_can_factor(shared)) {
        struct batch_capacity offer;
        if (!prepare_width(runner, &offer, error))
            return false;
        offer_width(shared, offer);
    }
    return true;
}

void batch_runner_close(struct batch_runner *runner) {
    ecm_batch_free(runner->batch);
    ecm_engine_close(runner->engine);
}

// A device that is not faulty but cannot factor, as for lack of memory, is still good for mining.
static bool prepare_late(struct batch_runner *runner, struct error *error) {
    struct shared_state *shared = runner->shared;
    struct batch_capacity offer;
    idle_begin_tuning(shared);
    bool prepared = prepare_width(runner, &offer, error);
    idle_end_tuning(shared);
    if (prepared) {
        offer_width(shared, offer);
    } else if (!shared->device->faulty) {
        log_error("%s cannot factor, and will only mine: %s", shared->request.worker,
                  error->message);
        shared->request.ecm = shared->batches.invited = false;
    }
    shared_state_wake_client(shared);
    return !shared->device->faulty;
}

static struct ecm_batch *begin(struct ecm_engine *engine, const struct curve_batch *batch,
                               struct error *error) {
    struct ecm_run *runs = allocate(batch->lease_count * sizeof *runs);
    for (size_t i = 0; i < batch->lease_count; i++) {
        const struct batch_lease *lease = &batch->leases[i];
        runs[i] =
            (struct ecm_run){batch->numbers[lease->number], lease->first_sigma, lease->curves};
    }
    struct ecm_batch *begun =
        ecm_batch_begin(engine, (struct ecm_bounds){batch->b1}, runs, batch->lease_count, error);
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

// Runs with the mutex released. Results are gathered only once the device has passed a later
// self-test, so a faulty device sends none.
static bool advance(struct batch_runner *runner, struct held_batch *held, double *busy,
                    struct error *error) {
    if (!runner->batch && !(runner->batch = begin(runner->engine, &held->batch, error)))
        return false;
    if (!ecm_batch_advance(runner->batch, busy, error))
        return false;
    bool done = ecm_batch_done(runner->batch);
    if (done || clock_steady() >= runner->check_at) {
        if (!ecm_engine_check(runner->engine, held->batch.bits, error))
            return false;
        runner->check_at = clock_steady() + runner->shared->options->check_seconds;
    }
    if (done)
        gather(runner->batch, &held->batch, &held->results);
    return true;
}

static void count_progress(struct batch_runner *runner, struct held_batch *held, double busy) {
    struct shared_state *shared = runner->shared;
    struct worker_counters *counters = &shared->counters;
    struct algo_counters *counts = &counters->by_server[held->server][shared->algo];
    double done = ecm_batch_progress(runner->batch);
    counters->ecm.seconds += counters_add_elapsed(counters, counts, clock_steady());
    counters->ecm.curves += (done - held->done) * held->batch.curves;
    counts->seconds.busy += busy;
    shared->heartbeat->stats.batch_done = held->done = done;
    shared->batches.stepped_at = counters->until;
}

static void take_off_device(struct batch_runner *runner) {
    struct shared_state *shared = runner->shared;
    pthread_mutex_unlock(&shared->mutex); // A GPU may have a launch of the batch to finish.
    ecm_batch_free(runner->batch);
    pthread_mutex_lock(&shared->mutex);
    runner->batch = NULL;
    shared->batches.on_device = NULL;
    shared_state_wake_client(shared);
}

static bool run(struct batch_runner *runner, struct held_batch *held, struct error *error) {
    struct shared_state *shared = runner->shared;
    double busy = 0;
    pthread_mutex_unlock(&shared->mutex);
    bool advanced = advance(runner, held, &busy, error);
    pthread_mutex_lock(&shared->mutex);
    if (!advanced)
        return false;
    count_progress(runner, held, busy);
    if (held->state == HELD_RUNNING && ecm_batch_done(runner->batch)) {
        held->state = HELD_FINISHED;
        take_off_device(runner);
    }
    idle_after_launch(shared);
    return true;
}

bool batch_runner_has_work(const struct batch_runner *runner) {
    const struct batch_queue *batches = &runner->shared->batches;
    if (batches->on_device)
        return !batches->too_hot || batches->on_device->state != HELD_RUNNING;
    return batch_queue_find(batches, HELD_WAITING) ||
           (batches->invited && !shared_state_can_factor(runner->shared));
}

bool batch_runner_step(struct batch_runner *runner, struct error *error) {
    struct batch_queue *batches = &runner->shared->batches;
    if (!shared_state_can_factor(runner->shared))
        return prepare_late(runner, error);
    if (!batches->on_device) {
        batches->on_device = batch_queue_find(batches, HELD_WAITING);
        batches->on_device->state = HELD_RUNNING;
        batches->on_device->began = clock_steady();
    }
    if (batches->on_device->state == HELD_RUNNING)
        return run(runner, batches->on_device, error);
    take_off_device(runner);
    return true;
}
