// A batch is cut into waves that fill the device, and a wave's ladder into launches. While the
// device runs one wave, the host does the final inversions of the wave before.
#include "worker/ecm/batch.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"

enum { GROWTH_MAX = 4 }; // A launch is at most this many times as long as the one before.

// The place of a curve in the batch. Curves are counted through the runs in order.
struct curve_cursor {
    size_t run, index;
    uint32_t within;
};

struct ecm_batch {
    struct ecm_context context;
    struct ecm_exponent *exponent;
    struct owned_run {
        mpz_t n;
        uint32_t first_sigma, count;
        size_t first_index;
    } * runs;
    size_t run_count, curves;

    struct ecm_ladder *ladder; // Of the present wave, if it has begun.
    struct ecm_run *wave_runs;
    uint64_t bits_unsent, bits_left;
    struct ecm_stretch stretches[DEVICE_SLOTS]; // Of the launches in flight.
    unsigned oldest, in_flight;
    double launch_bits;

    struct curve_cursor begun, finished;
    size_t climbed; // Curves whose ladder is done.
    // For each curve, X and Z. Finishing replaces them with its x and its factor.
    mp_limb_t *points;
    enum ecm_outcome *outcomes;
};

static mp_size_t limbs_of(const struct ecm_batch *batch) {
    return batch->context.width / GMP_NUMB_BITS;
}

static mp_limb_t *point_at(const struct ecm_batch *batch, size_t index) {
    return batch->points + 2 * (size_t)limbs_of(batch) * index;
}

// Moves past up to `most` curves of one run, and returns them.
static struct ecm_run take(const struct ecm_batch *batch, struct curve_cursor *cursor,
                           size_t most) {
    const struct owned_run *run = &batch->runs[cursor->run];
    struct ecm_run taken = {run->n, run->first_sigma + cursor->within,
                            (uint32_t)MIN(most, run->count - cursor->within)};
    cursor->index += taken.count;
    cursor->within += taken.count;
    if (cursor->within == run->count)
        *cursor = (struct curve_cursor){cursor->run + 1, cursor->index};
    return taken;
}

struct ecm_batch *ecm_batch_new(const struct ecm_context *context, struct ecm_exponent *exponent,
                                const struct ecm_run *runs, size_t run_count) {
    struct ecm_batch *batch = allocate(sizeof *batch);
    *batch = (struct ecm_batch){
        .context = *context,
        .exponent = ecm_exponent_share(exponent),
        .runs = allocate(run_count * sizeof *batch->runs),
        .run_count = run_count,
        .wave_runs = allocate(run_count * sizeof *batch->wave_runs),
    };
    for (size_t i = 0; i < run_count; i++) {
        batch->runs[i] = (struct owned_run){
            .first_sigma = runs[i].first_sigma,
            .count = runs[i].count,
            .first_index = batch->curves,
        };
        mpz_init_set(batch->runs[i].n, runs[i].n);
        batch->curves += runs[i].count;
    }
    batch->points = allocate(batch->curves * 2 * context->width / CHAR_BIT);
    batch->outcomes = allocate(batch->curves * sizeof *batch->outcomes);
    return batch;
}

static bool begin_wave(struct ecm_batch *batch, struct error *error) {
    const struct ecm_context *context = &batch->context;
    struct ecm_wave wave = {context->device, context->width, &context->config, batch->wave_runs};
    for (uint32_t room = context->config.grain; room > 0 && batch->begun.index < batch->curves;) {
        struct ecm_run run = take(batch, &batch->begun, room);
        batch->wave_runs[wave.run_count++] = run;
        wave.curves += run.count;
        room -= roundup(run.count, context->backend->grain);
    }
    batch->ladder = context->backend->open(&wave, error);
    batch->bits_unsent = batch->bits_left = batch->exponent->bits;
    batch->launch_bits =
        launch_config_seconds(&context->config) * context->config.speed / context->config.grain;
    return batch->ladder;
}

static bool end_wave(struct ecm_batch *batch, struct error *error) {
    const struct ecm_backend *backend = batch->context.backend;
    if (!backend->read(batch->ladder, point_at(batch, batch->climbed), error))
        return false;
    backend->close(batch->ladder);
    batch->ladder = NULL;
    batch->climbed = batch->begun.index;
    return true;
}

static void finish_until(struct ecm_batch *batch, double deadline) {
    while (batch->finished.index < batch->climbed) {
        size_t first = batch->finished.index;
        struct ecm_run run =
            take(batch, &batch->finished, MIN(batch->climbed - first, ECM_FINISH_MAX));
        ecm_finish(run.n, point_at(batch, first), limbs_of(batch), run.count,
                   batch->outcomes + first);
        if (clock_steady() > deadline)
            return;
    }
}

static bool send_launches(struct ecm_batch *batch, struct error *error) {
    const struct ecm_context *context = &batch->context;
    uint32_t most = (uint32_t)fmin(fmax(batch->launch_bits, 1), ECM_PIECE_BITS);
    while (batch->bits_unsent > 0 &&
           batch->in_flight < (context->pauses ? 1 : context->backend->slots)) {
        unsigned slot = (batch->oldest + batch->in_flight++) % DEVICE_SLOTS;
        struct ecm_stretch stretch =
            ecm_next_stretch(batch->exponent->limbs, batch->bits_unsent, most);
        batch->stretches[slot] = stretch;
        batch->bits_unsent -= stretch.high - stretch.low;
        if (!context->backend->climb(batch->ladder, slot, stretch, error))
            return false;
    }
    return true;
}

static bool collect_launch(struct ecm_batch *batch, double *busy, struct error *error) {
    struct ecm_stretch stretch = batch->stretches[batch->oldest];
    double seconds;
    if (!batch->context.backend->wait(batch->ladder, batch->oldest, &seconds, error))
        return false;
    batch->oldest = (batch->oldest + 1) % DEVICE_SLOTS;
    batch->in_flight--;
    *busy += seconds;
    uint32_t bits = stretch.high - stretch.low;
    batch->bits_left -= bits;
    if (stretch.low > 0) // A launch cut short by the end of a piece says little of the speed.
        batch->launch_bits =
            bits * fmin(launch_config_seconds(&batch->context.config) / seconds, GROWTH_MAX);
    return batch->bits_left > 0 || end_wave(batch, error);
}

bool ecm_batch_advance(struct ecm_batch *batch, double *busy, struct error *error) {
    double seconds = launch_config_seconds(&batch->context.config);
    if (batch->climbed == batch->curves) {
        finish_until(batch, clock_steady() + seconds);
        return true;
    }
    if (!batch->ladder)
        return !ecm_exponent_wait(batch->exponent, seconds) || begin_wave(batch, error);
    if (!send_launches(batch, error))
        return false;
    finish_until(batch, clock_steady() + seconds * 3 / 4);
    return collect_launch(batch, busy, error);
}

bool ecm_batch_done(const struct ecm_batch *batch) {
    return batch->finished.index == batch->curves;
}

// Counts the present wave's curves in part.
static double curves_climbed(const struct ecm_batch *batch) {
    double climbed = (double)batch->climbed;
    if (batch->ladder)
        climbed += batch->ladder->wave.curves *
                   (1 - (double)batch->bits_left / (double)batch->exponent->bits);
    return climbed;
}

double ecm_batch_progress(const struct ecm_batch *batch) {
    return curves_climbed(batch) / (double)batch->curves;
}

double ecm_batch_steps(const struct ecm_batch *batch) {
    return batch->begun.index ? curves_climbed(batch) * (double)batch->exponent->bits : 0;
}

enum ecm_outcome ecm_batch_result(const struct ecm_batch *batch, size_t run, uint32_t curve,
                                  mpz_t x, mpz_t factor) {
    size_t index = batch->runs[run].first_index + curve;
    mpz_t view;
    const mp_limb_t *point = point_at(batch, index);
    mpz_set(x, mpz_roinit_n(view, point, limbs_of(batch)));
    mpz_set(factor, mpz_roinit_n(view, point + limbs_of(batch), limbs_of(batch)));
    return batch->outcomes[index];
}

void ecm_batch_free(struct ecm_batch *batch) {
    if (!batch)
        return;
    if (batch->ladder)
        batch->context.backend->close(batch->ladder);
    for (size_t i = 0; i < batch->run_count; i++)
        mpz_clear(batch->runs[i].n);
    // An unused exponent may need minutes more, so drop the engine's reference too, to stop its
    // thread.
    struct ecm_exponent **cached_exponent = batch->context.cached_exponent;
    if (batch->begun.index == 0 && cached_exponent && *cached_exponent == batch->exponent) {
        ecm_exponent_release(*cached_exponent);
        *cached_exponent = NULL;
    }
    ecm_exponent_release(batch->exponent);
    free(batch->runs);
    free(batch->wave_runs);
    free(batch->points);
    free(batch->outcomes);
    free(batch);
}
