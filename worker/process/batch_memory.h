// Whether the host has the memory for a batch of curves. GMP aborts when it is refused memory, so
// that must be known before the batch begins.
#pragma once

#include "proto/ecm/batch.h"
#include "worker/ecm/engine.h"

// Before the process starts a thread: keeps malloc from taking much more than is asked of it.
void batch_memory_init(void);

enum batch_fit {
    BATCH_FITS,
    BATCH_TOO_LARGE,
    BATCH_CROWDED_OUT, // It might fit once the rig's other devices have made their exponents.
};

// A batch that fits is given a reservation in `reservations`, for the caller to release. For any
// other, `reason` says what it needs and what there is.
enum batch_fit batch_memory_reserve(struct device *device, const struct ecm_engine *engine,
                                    const struct curve_batch *batch, int reservations,
                                    struct error *reason);
