#include "worker/process/batch_runner.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/options/launch_configs.h"
#include "worker/process/batch_memory.h"
#include "worker/process/batch_saving.h"
#include "worker/process/idle.h"
#include "worker/state/reservation.h"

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
        .reservations = shared->heartbeat->supervised ? RESERVATION_DESCRIPTOR : -1,
    };
    shared->request.ecm = options_factor(shared->options);
    shared->batch_request.rounds = ROUNDS;
    shared->batch_request.stage2 = ECM_STAGE2_VERSION;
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
        shared->request.ecm = false;
        batch_saving_discard(shared);
    }
    shared_state_wake_client(shared);
    return !shared->device->faulty;
}

static struct ecm_batch *begin_curves(struct ecm_engine *engine, const struct curve_batch *batch,
                                      struct error *error) {
    struct ecm_run *runs = allocate(batch->lease_count * sizeof *runs);
    for (size_t i = 0; i < batch->lease_count; i++) {
        const struct batch_lease *lease = &batch->leases[i];
        runs[i] =
            (struct ecm_run){batch->numbers[lease->number], lease->first_sigma, lease->curves};
    }
    struct ecm_bounds bounds = {batch->b1, batch->b2};
    struct ecm_batch *begun = ecm_batch_begin(engine, bounds, runs, batch->lease_count, error);
    free(runs);
    return begun;
}

static void decline(struct batch_runner *runner, struct held_batch *held,
                    const struct error *reason) {
    struct ecm_bounds bounds = {held->batch.b1, held->batch.b2};
    if (held->state == HELD_RUNNING && held_batch_postpone(held, clock_steady())) {
        log_warning("%s keeps its checkpoint of batch %s for later: %s",
                    runner->shared->request.worker, held->batch.id, reason->message);
        return;
    }
    if (bounds.b1 != runner->declined.b1 || bounds.b2 != runner->declined.b2)
        log_warning("%s declines a job: %s", runner->shared->request.worker, reason->message);
    runner->declined = bounds;
    if (held->state != HELD_RUNNING)
        return;
    snprintf(held->declined, sizeof held->declined, "%.*s", DECLINE_REASON_MAX - 1,
             reason->message);
    text_to_ascii(held->declined);
    held->state = HELD_GIVEN_UP;
}

// A checkpoint may hold hours of work, so its batch stays on the device while other devices make
// their exponents.
static bool reserve_memory(struct batch_runner *runner, struct held_batch *held) {
    struct shared_state *shared = runner->shared;
    struct error reason;
    enum batch_fit fit = batch_memory_reserve(shared->device, runner->engine, &held->batch,
                                              runner->reservations, &reason);
    if (fit == BATCH_CROWDED_OUT && held_batch_is_saved(held)) {
        idle_until_woken(shared);
        shared->batches.stepped_at = shared->counters.until;
    } else if (fit != BATCH_FITS) {
        decline(runner, held, &reason);
    }
    return runner->reserved = fit == BATCH_FITS;
}

static void release_memory(struct batch_runner *runner) {
    if (runner->reserved)
        reservation_release(runner->reservations);
    runner->reserved = false;
}

static bool begin(struct batch_runner *runner, struct held_batch *held, struct error *error) {
    struct shared_state *shared = runner->shared;
    if (!reserve_memory(runner, held))
        return true;
    pthread_mutex_unlock(&shared->mutex);
    runner->batch = begin_curves(runner->engine, &held->batch, error);
    pthread_mutex_lock(&shared->mutex);
    if (!runner->batch)
        return false;
    batch_saving_restore(shared, held, runner->batch);
    runner->saved_done = held->done_before = held->done = ecm_batch_progress(runner->batch);
    runner->save_at = clock_steady() + batch_saving_interval(held->batch.b1);
    return true;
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
            ecm_batch_factor2(run, lease, curve, result->factor2);
        }
}

static bool check(struct batch_runner *runner, const struct held_batch *held, struct error *error) {
    runner->check_at = clock_steady() + runner->shared->options->check_seconds;
    return ecm_engine_check(runner->engine, held->batch.bits, error);
}

// Runs with the mutex released. Results are gathered only once the device has passed a later
// self-test, so a faulty device sends none.
static bool advance(struct batch_runner *runner, struct held_batch *held, double *busy,
                    struct error *error) {
    if (!ecm_batch_advance(runner->batch, busy, error))
        return false;
    bool done = ecm_batch_done(runner->batch);
    if ((done || clock_steady() >= runner->check_at) && !check(runner, held, error))
        return false;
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
    held->worth_saving |= done > 0 && counters->until - held->began >= WORTH_SAVING_SECONDS;
    if (done > held->done_before) { // Its exponent is made.
        release_memory(runner);
        held->short_since = 0;
    }
}

// Like results, a state is kept only once the device has passed a later self-test.
static bool save(struct batch_runner *runner, struct held_batch *held, struct error *error) {
    struct shared_state *shared = runner->shared;
    if (!runner->batch || held->done == runner->saved_done)
        return true;
    double busy = 0;
    void *state = NULL;
    size_t size;
    pthread_mutex_unlock(&shared->mutex);
    bool sound =
        ecm_batch_save(runner->batch, &busy, &state, &size, error) && check(runner, held, error);
    pthread_mutex_lock(&shared->mutex);
    if (sound) {
        count_progress(runner, held, busy);
        batch_saving_write(shared, held, state, size);
        runner->saved_done = held->done;
        runner->save_at = clock_steady() + batch_saving_interval(held->batch.b1);
    }
    free(state);
    return sound;
}

static bool take_off_device(struct batch_runner *runner, struct error *error) {
    struct shared_state *shared = runner->shared;
    struct held_batch *held = shared->batches.on_device;
    if (held->state == HELD_SHELVED && !save(runner, held, error))
        return false;
    if (held->state == HELD_SHELVED && !held_batch_is_saved(held))
        held->state = HELD_GIVEN_UP;
    pthread_mutex_unlock(&shared->mutex); // A GPU may have a launch of the batch to finish.
    ecm_batch_free(runner->batch);
    pthread_mutex_lock(&shared->mutex);
    if (held->state == HELD_FINISHED && held_batch_is_saved(held))
        batch_saving_write(shared, held, NULL, 0);
    release_memory(runner);
    runner->batch = NULL;
    shared->batches.on_device = NULL;
    shared_state_wake_client(shared);
    return true;
}

static bool run(struct batch_runner *runner, struct held_batch *held, struct error *error) {
    struct shared_state *shared = runner->shared;
    double busy = 0;
    pthread_mutex_unlock(&shared->mutex);
    bool advanced = advance(runner, held, &busy, error);
    pthread_mutex_lock(&shared->mutex);
    if (!advanced) {
        if (!ecm_batch_lacks_memory(runner->batch))
            return false;
        decline(runner, held, error);
        return true;
    }
    count_progress(runner, held, busy);
    bool sound = true;
    if (held->state <= HELD_RUNNING && ecm_batch_done(runner->batch)) {
        held->state = HELD_FINISHED;
        sound = take_off_device(runner, error);
    } else if (held->state == HELD_RUNNING && clock_steady() >= runner->save_at) {
        sound = save(runner, held, error);
    }
    idle_after_launch(shared);
    return sound;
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
    struct held_batch *held = batches->on_device;
    if (held->state != HELD_RUNNING)
        return take_off_device(runner, error);
    return runner->batch ? run(runner, held, error) : begin(runner, held, error);
}
