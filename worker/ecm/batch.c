// A batch is cut into waves that fill the device. While the device runs one wave, the host does the
// final inversions and gcds of the wave before.
#include "worker/ecm/batch.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

struct ecm_run ecm_batch_take(const struct ecm_batch *batch, struct ecm_cursor *cursor,
                              size_t most) {
    const struct ecm_owned_run *run = &batch->runs[cursor->run];
    struct ecm_run taken = {run->n, run->first_sigma + cursor->within,
                            (uint32_t)MIN(most, run->count - cursor->within)};
    cursor->index += taken.count;
    cursor->within += taken.count;
    if (cursor->within == run->count)
        *cursor = (struct ecm_cursor){cursor->run + 1, cursor->index};
    return taken;
}

struct ecm_batch *ecm_batch_new(const struct ecm_context *context, struct ecm_bounds bounds,
                                const struct ecm_run *runs, size_t run_count) {
    struct ecm_batch *batch = allocate(sizeof *batch);
    *batch = (struct ecm_batch){
        .context = *context,
        .runs = allocate(run_count * sizeof *batch->runs),
        .run_count = run_count,
        .wave_runs = allocate(run_count * sizeof *batch->wave_runs),
    };
    ecm_stage2_init(&batch->stage2, bounds);
    for (size_t i = 0; i < run_count; i++) {
        batch->runs[i] = (struct ecm_owned_run){
            .first_sigma = runs[i].first_sigma,
            .count = runs[i].count,
            .first_index = batch->curves,
        };
        mpz_init_set(batch->runs[i].n, runs[i].n);
        batch->curves += runs[i].count;
    }
    for (size_t i = 0; i < COUNT_OF(batch->points); i++)
        batch->points[i] = allocate(batch->curves * 2 * context->width / CHAR_BIT);
    batch->outcomes = allocate(batch->curves * sizeof *batch->outcomes);
    return batch;
}

static bool has_stage2(const struct ecm_batch *batch) {
    return batch->stage2.plan.segments > 0;
}

static bool wait_for_exponent(struct ecm_batch *batch, double seconds) {
    uint64_t b1 = batch->stage2.plan.bounds.b1;
    struct ecm_exponent **cached = batch->context.cached_exponent;
    if (!batch->exponent && cached && (!*cached || (*cached)->b1 != b1)) {
        ecm_exponent_release(*cached);
        *cached = ecm_exponent_begin(b1);
    }
    if (!batch->exponent)
        batch->exponent = cached ? ecm_exponent_share(*cached) : ecm_exponent_begin(b1);
    return batch->exponent_used = ecm_exponent_wait(batch->exponent, seconds);
}

// A restored wave has the curves that were saved, even if they overfill the device. It may take a
// little more memory than a new one, as what is free varies.
static struct ecm_wave cut_wave(struct ecm_batch *batch) {
    const struct ecm_context *context = &batch->context;
    struct ecm_wave wave = {context->device, context->width, &context->config, batch->wave_runs,
                            .slots = batch->stage2.plan.slots};
    size_t wanted = batch->wave_curves ? batch->wave_curves : batch->curves - batch->ended.index;
    uint64_t room = context->backend->room(&wave);
    room = batch->wave_curves ? room + room / 8 : MIN(room, context->config.grain);
    for (struct ecm_cursor cursor = batch->ended;
         room >= context->backend->grain && wave.curves < wanted;) {
        struct ecm_run run = ecm_batch_take(batch, &cursor, MIN(room, wanted - wave.curves));
        batch->wave_runs[wave.run_count++] = run;
        wave.curves += run.count;
        room -= MIN(room, roundup(run.count, context->backend->grain));
    }
    return wave;
}

// Copies the present wave's L, or both its points, to or from the device.
static bool transfer(struct ecm_batch *batch, ecm_transfer *copy, unsigned points,
                     struct error *error) {
    for (unsigned which = 0; which < points; which++)
        if (!copy(batch->ladder, which, ecm_batch_point(batch, which, batch->ended.index), error))
            return false;
    return true;
}

static bool begin_wave(struct ecm_batch *batch, struct error *error) {
    const struct ecm_context *context = &batch->context;
    bool restored = batch->wave_curves > 0;
    struct ecm_wave wave = cut_wave(batch);
    if ((batch->lacks_memory = wave.curves < MAX(batch->wave_curves, 1)))
        return fail(error, "%s has too little free memory for %u curves of %u bits",
                    context->device->name, restored ? batch->wave_curves : context->backend->grain,
                    context->width);
    if (!(batch->ladder = context->backend->open(&wave, error)))
        return false;
    batch->wave_curves = wave.curves;
    ecm_launcher_init(&batch->launcher, context, batch->ladder, batch->exponent, &batch->stage2,
                      batch->position);
    return !restored || transfer(batch, context->backend->write, 2, error);
}

static bool end_wave(struct ecm_batch *batch, struct error *error) {
    const struct ecm_backend *backend = batch->context.backend;
    if (!transfer(batch, backend->read, has_stage2(batch) ? 2 : 1, error))
        return false;
    backend->close(batch->ladder);
    batch->ladder = NULL;
    while (batch->wave_curves > 0)
        batch->wave_curves -= ecm_batch_take(batch, &batch->ended, batch->wave_curves).count;
    batch->position = (struct ecm_position){0};
    return true;
}

static void finish_until(struct ecm_batch *batch, double deadline) {
    while (batch->finished.index < batch->ended.index) {
        size_t first = batch->finished.index;
        struct ecm_run run = ecm_batch_take(batch, &batch->finished,
                                            MIN(batch->ended.index - first, ECM_FINISH_MAX));
        mp_limb_t *points = ecm_batch_point(batch, 0, first);
        ecm_finish(run.n, points, ecm_batch_limbs(batch), run.count, batch->outcomes + first);
        if (has_stage2(batch))
            ecm_finish_stage2(run.n, points, ecm_batch_point(batch, 1, first),
                              ecm_batch_limbs(batch), run.count);
        if (clock_steady() > deadline)
            return;
    }
}

static bool collect_launch(struct ecm_batch *batch, double *busy, struct error *error) {
    if (!ecm_launcher_collect(&batch->launcher, busy, error))
        return false;
    batch->position = batch->launcher.reached;
    return !ecm_launcher_done(&batch->launcher) || end_wave(batch, error);
}

bool ecm_batch_advance(struct ecm_batch *batch, double *busy, struct error *error) {
    double seconds = launch_config_seconds(&batch->context.config);
    if (batch->ended.index == batch->curves) {
        finish_until(batch, clock_steady() + seconds);
        return true;
    }
    if (!batch->ladder) {
        bool ready = batch->position.in_stage2 || wait_for_exponent(batch, seconds);
        return !ready || begin_wave(batch, error);
    }
    if (!ecm_launcher_send(&batch->launcher, error))
        return false;
    finish_until(batch, clock_steady() + seconds * 3 / 4);
    return collect_launch(batch, busy, error);
}

bool ecm_batch_flush(struct ecm_batch *batch, double *busy, struct error *error) {
    while (batch->ladder && batch->launcher.in_flight > 0)
        if (!collect_launch(batch, busy, error))
            return false;
    finish_until(batch, INFINITY);
    // A GPU has no points until its first launch.
    return !batch->ladder || batch->position.bits == 0 ||
           transfer(batch, batch->context.backend->read, 2, error);
}

bool ecm_batch_done(const struct ecm_batch *batch) {
    return batch->finished.index == batch->curves;
}

bool ecm_batch_in_wave(const struct ecm_batch *batch) {
    return batch->wave_curves > 0;
}

bool ecm_batch_lacks_memory(const struct ecm_batch *batch) {
    return batch->lacks_memory;
}

double ecm_batch_progress(const struct ecm_batch *batch) {
    return ((double)batch->ended.index + batch->wave_curves * batch->position.done) /
           (double)batch->curves;
}

enum ecm_outcome ecm_batch_result(const struct ecm_batch *batch, size_t run, uint32_t curve,
                                  mpz_t x, mpz_t factor) {
    size_t index = batch->runs[run].first_index + curve;
    mp_size_t size = ecm_batch_limbs(batch);
    mpz_t view;
    mpz_set(x, mpz_roinit_n(view, ecm_batch_point(batch, 0, index), size));
    mpz_set(factor, mpz_roinit_n(view, ecm_batch_point(batch, 0, index) + size, size));
    return batch->outcomes[index];
}

void ecm_batch_factor2(const struct ecm_batch *batch, size_t run, uint32_t curve, mpz_t factor2) {
    const mp_limb_t *limbs = ecm_batch_point(batch, 1, batch->runs[run].first_index + curve);
    mpz_t view;
    if (has_stage2(batch))
        mpz_set(factor2, mpz_roinit_n(view, limbs, ecm_batch_limbs(batch)));
    else
        mpz_set_ui(factor2, 1);
}

void ecm_batch_free(struct ecm_batch *batch) {
    if (!batch)
        return;
    if (batch->ladder)
        batch->context.backend->close(batch->ladder);
    for (size_t i = 0; i < batch->run_count; i++)
        mpz_clear(batch->runs[i].n);
    // An unfinished exponent may need minutes more, so drop the engine's reference too, to stop its
    // thread.
    struct ecm_exponent **cached = batch->context.cached_exponent;
    if (!batch->exponent_used && cached && *cached == batch->exponent) {
        ecm_exponent_release(*cached);
        *cached = NULL;
    }
    ecm_exponent_release(batch->exponent);
    ecm_stage2_destroy(&batch->stage2);
    free(batch->runs);
    free(batch->wave_runs);
    free(batch->points[0]);
    free(batch->points[1]);
    free(batch->outcomes);
    free(batch);
}
