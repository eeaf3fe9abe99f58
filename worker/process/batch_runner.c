#include "worker/process/batch_runner.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/options/ecm_options.h"
#include "worker/state/shared_state.h"

enum { ROUNDS = 256 }; // The server fills the device so many times over only with quick curves.

static bool prepare_width(struct runner *runner, struct batch_room *room, struct error *error) {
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
    if (runner_is_ready(&shift->runner))
        log_info("%s (%s) passed its %s known answers, of up to %d bits", request->worker,
                 shift->device->model, ECM_NAME, ECM_BITS_MAX);
}

bool runner_open(struct shift *shift, struct error *error) {
    struct runner *runner = &shift->runner;
    shift->request.ecm = options_factor(shift->options);
    runner->engine = ecm_engine_open(shift->device, ecm_wishes_of(shift->options));
    runner->request.rounds = ROUNDS;
    COPY_TEXT(runner->request.worker, shift->request.worker);
    for (struct batch_room room; !options_mine(shift->options) && !runner_is_ready(runner);) {
        if (!prepare_width(runner, &room, error))
            return false;
        offer_width(shift, room);
    }
    return true;
}

void runner_close(struct runner *runner) {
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
    } else if (!shift->device->wrong) {
        log_error("%s cannot factor, and will only mine: %s", shift->request.worker,
                  error->message);
        shift->request.ecm = shift->errands.called = false;
    }
    shift_wake_link(shift);
    return !shift->device->wrong;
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
static bool advance(struct shift *shift, struct errand *errand, double *busy, struct error *error) {
    struct runner *runner = &shift->runner;
    if (!runner->batch && !(runner->batch = begin(runner->engine, &errand->batch, error)))
        return false;
    if (!ecm_batch_advance(runner->batch, busy, error))
        return false;
    bool done = ecm_batch_done(runner->batch);
    if (done || clock_steady() >= runner->check_due) {
        if (!ecm_engine_check(runner->engine, errand->batch.bits, error))
            return false;
        runner->check_due = clock_steady() + shift->options->check_seconds;
    }
    if (done)
        gather(runner->batch, &errand->batch, &errand->results);
    return true;
}

static void book(struct shift *shift, struct errand *errand, double busy) {
    struct books *books = &shift->books;
    struct page *page = &books->pages[errand->server][shift->algo];
    double done = ecm_batch_progress(shift->runner.batch);
    books->factoring.seconds += books_enter(books, page, clock_steady());
    books->factoring.curves += (done - errand->done) * errand->batch.curves;
    page->seconds.busy += busy;
    shift->pulse->gauge.batch_done = errand->done = done;
    shift->errands.stepped_at = books->until;
}

static void let_go(struct shift *shift) {
    pthread_mutex_unlock(&shift->mutex); // A GPU may have one of its launches to finish.
    ecm_batch_free(shift->runner.batch);
    pthread_mutex_lock(&shift->mutex);
    shift->runner.batch = NULL;
    shift->errands.on_device = NULL;
    shift_wake_link(shift);
}

static bool run(struct shift *shift, struct errand *errand, struct error *error) {
    double busy = 0;
    pthread_mutex_unlock(&shift->mutex);
    bool advanced = advance(shift, errand, &busy, error);
    pthread_mutex_lock(&shift->mutex);
    if (!advanced)
        return false;
    book(shift, errand, busy);
    if (errand->state == ERRAND_RUNNING && ecm_batch_done(shift->runner.batch)) {
        errand->state = ERRAND_FINISHED;
        let_go(shift);
    }
    if (shift->options->pause_ms > 0)
        shift_pause(shift);
    return true;
}

bool runner_has_work(const struct shift *shift) {
    const struct errands *errands = &shift->errands;
    if (errands->on_device)
        return !errands->resting || errands->on_device->state != ERRAND_RUNNING;
    return errands_find(errands, ERRAND_WAITING) ||
           (errands->called && !runner_is_ready(&shift->runner));
}

bool runner_step(struct shift *shift, struct error *error) {
    struct errands *errands = &shift->errands;
    if (!runner_is_ready(&shift->runner))
        return prepare(shift, error);
    if (!errands->on_device) {
        errands->on_device = errands_find(errands, ERRAND_WAITING);
        errands->on_device->state = ERRAND_RUNNING;
        errands->on_device->began = clock_steady();
    }
    if (errands->on_device->state == ERRAND_RUNNING)
        return run(shift, errands->on_device, error);
    let_go(shift);
    return true;
}
