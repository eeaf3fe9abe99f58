// How the engine, and the trials that it runs, make a batch.
#pragma once

#include "worker/ecm/backend.h"
#include "worker/ecm/exponent.h"

// A device, set up for one width.
struct ecm_context {
    struct device *device;
    const struct ecm_backend *backend;
    unsigned width;
    struct launch_config config; // Fitted. With no speed, launches begin at one bit and grow.
    bool pauses; // No launch is queued behind another, so that the device is idle between steps.
    struct ecm_exponent *
        *cached_exponent; // The engine's reference, for its next batch. May be NULL.
};

// Copies the rig and the runs, which must be sound, and shares the exponent.
struct ecm_batch *ecm_batch_new(const struct ecm_context *context, struct ecm_exponent *exponent,
                                const struct ecm_run *runs, size_t run_count);

// The ladder steps that it has taken, each of one curve by one bit.
double ecm_batch_steps(const struct ecm_batch *batch);
