// A batch, as the engine and its self-tests see it.
#pragma once

#include "worker/ecm/launcher.h"

// The place of a curve in the batch. Curves are counted through the runs in order.
struct ecm_cursor {
    size_t run, index;
    uint32_t within;
};

struct ecm_batch {
    struct ecm_context context;
    struct ecm_exponent *exponent; // NULL until a wave needs it.
    bool exponent_used;
    struct ecm_stage2 stage2;
    struct ecm_owned_run {
        mpz_t n;
        uint32_t first_sigma, count;
        size_t first_index;
    } * runs;
    size_t run_count, curves;

    // The device is done with the curves before `ended`, and the host with those before `finished`.
    struct ecm_cursor ended, finished;
    // The present wave's curves come next. A restored wave has a position before it has a ladder.
    uint32_t wave_curves;
    struct ecm_position position;
    struct ecm_ladder *ladder;
    struct ecm_launcher launcher;
    struct ecm_run *wave_runs;
    bool lacks_memory;

    // Each curve's L, and its H. Finishing puts x and the factor in the first, and factor2 in the
    // second.
    mp_limb_t *points[2];
    enum ecm_outcome *outcomes;
};

// Copies the context and the runs, which must be valid.
struct ecm_batch *ecm_batch_new(const struct ecm_context *context, struct ecm_bounds bounds,
                                const struct ecm_run *runs, size_t run_count);

// The ladder steps that the present wave has taken. A step takes one curve through one bit of the
// exponent.
static inline double ecm_batch_steps(const struct ecm_batch *batch) {
    return batch->wave_curves * (double)batch->position.bits;
}

static inline mp_size_t ecm_batch_limbs(const struct ecm_batch *batch) {
    return batch->context.width / GMP_NUMB_BITS;
}

static inline mp_limb_t *ecm_batch_point(const struct ecm_batch *batch, unsigned which,
                                         size_t index) {
    return batch->points[which] + 2 * (size_t)ecm_batch_limbs(batch) * index;
}

// Moves past up to `most` curves of one run, and returns them.
struct ecm_run ecm_batch_take(const struct ecm_batch *batch, struct ecm_cursor *cursor,
                              size_t most);

// Waits for every launch, copies the present wave's points from the device, and finishes the curves
// of earlier waves.
MUST_USE bool ecm_batch_flush(struct ecm_batch *batch, double *busy, struct error *error);
