// A batch's state as bytes: a header, each begun curve's L, each one's H, and the outcomes of those
// that are finished. They are in the host's byte order, as they never leave the host.
#include <string.h>

#include "common/memory.h"
#include "worker/ecm/batch.h"

// Bytes are only read by a program with the same layout and the same stage 2.
enum { LAYOUT = 1 };

struct saved_header {
    struct batch_shape {
        uint64_t layout, stage2_version, b1, b2, width, curves;
    } shape;
    uint64_t finished, wave_curves;
    uint64_t bits, segments, in_stage2;
    double done;
};

static struct batch_shape shape_of(const struct ecm_batch *batch) {
    struct ecm_bounds bounds = batch->stage2.plan.bounds;
    return (struct batch_shape){LAYOUT,    ECM_STAGE2_VERSION,   bounds.b1,
                                bounds.b2, batch->context.width, batch->curves};
}

static size_t point_bytes(const struct ecm_batch *batch, const struct saved_header *header) {
    return (header->finished + header->wave_curves) * 2 * (size_t)ecm_batch_limbs(batch) *
           sizeof(mp_limb_t);
}

static size_t outcome_bytes(const struct saved_header *header) {
    return header->finished * sizeof(enum ecm_outcome);
}

static size_t size_of(const struct ecm_batch *batch, const struct saved_header *header) {
    return sizeof *header + 2 * point_bytes(batch, header) + outcome_bytes(header);
}

bool ecm_batch_save(struct ecm_batch *batch, double *busy, void **bytes, size_t *size,
                    struct error *error) {
    if (!ecm_batch_flush(batch, busy, error))
        return false;
    struct ecm_position position = batch->position;
    struct saved_header header = {
        .shape = shape_of(batch),
        .finished = batch->finished.index,
        .wave_curves = position.bits > 0 ? batch->wave_curves : 0,
        .bits = position.bits,
        .segments = position.segments,
        .in_stage2 = position.in_stage2,
        .done = position.done,
    };
    *size = size_of(batch, &header);
    *bytes = allocate(*size);
    char *at = mempcpy(*bytes, &header, sizeof header);
    for (size_t i = 0; i < COUNT_OF(batch->points); i++)
        at = mempcpy(at, batch->points[i], point_bytes(batch, &header));
    memcpy(at, batch->outcomes, outcome_bytes(&header));
    return true;
}

static bool is_possible(const struct ecm_batch *batch, const struct saved_header *header) {
    const struct ecm_plan *plan = &batch->stage2.plan;
    return header->finished <= batch->curves &&
           header->wave_curves <= batch->curves - header->finished &&
           (header->wave_curves > 0) == (header->bits > 0) &&
           (header->in_stage2 ? header->bits > 0 && header->segments < plan->segments
                              : header->segments == 0) &&
           header->done >= 0 && header->done <= 1;
}

// A GPU's numbers may exceed N, and the CPU's must not.
static void reduce_wave(struct ecm_batch *batch) {
    mp_size_t size = ecm_batch_limbs(batch);
    mpz_t reduced, view;
    mpz_init(reduced);
    for (struct ecm_cursor at = batch->ended; at.index < batch->ended.index + batch->wave_curves;) {
        size_t index = at.index;
        mpz_srcptr n = ecm_batch_take(batch, &at, 1).n;
        for (unsigned i = 0; i < 4; i++) {
            mp_limb_t *limbs = ecm_batch_point(batch, i / 2, index) + i % 2 * size;
            mpz_mod(reduced, mpz_roinit_n(view, limbs, size), n);
            ecm_store_limbs(limbs, size, reduced);
        }
    }
    mpz_clear(reduced);
}

bool ecm_batch_restore(struct ecm_batch *batch, const void *bytes, size_t size,
                       struct error *error) {
    struct saved_header header;
    struct batch_shape shape = shape_of(batch);
    if (size < sizeof header || memcmp(bytes, &shape, sizeof shape) != 0)
        return fail(error, "it is of another batch, or from another version");
    memcpy(&header, bytes, sizeof header);
    if (!is_possible(batch, &header) || size != size_of(batch, &header))
        return fail(error, "it is damaged");

    const char *at = (const char *)bytes + sizeof header;
    for (size_t i = 0; i < COUNT_OF(batch->points); i++, at += point_bytes(batch, &header))
        memcpy(batch->points[i], at, point_bytes(batch, &header));
    memcpy(batch->outcomes, at, outcome_bytes(&header));
    while (batch->ended.index < header.finished)
        ecm_batch_take(batch, &batch->ended, header.finished - batch->ended.index);
    batch->finished = batch->ended;
    batch->wave_curves = (uint32_t)header.wave_curves;
    batch->position =
        (struct ecm_position){header.bits, header.segments, header.in_stage2, header.done};
    reduce_wave(batch);
    return true;
}
