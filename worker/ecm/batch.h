// How the engine and its self-tests make a batch.
#pragma once

#include "worker/ecm/backend.h"
#include "worker/ecm/exponent.h"

// A device, prepared for one width.
struct ecm_context {
    struct device *device;
    const struct ecm_backend *backend;
    unsigned width;
    struct launch_config config; // With no speed, launches begin at one bit and grow.
    bool pauses; // Queue no launch behind another, so that the device is idle between steps.
    struct ecm_exponent **cached_exponent; // The engine's, for its next batch. May be NULL.
};

// Copies the context and the runs, which must be valid, and takes a reference to the exponent.
struct ecm_batch *ecm_batch_new(const struct ecm_context *context, struct ecm_exponent *exponent,
                                const struct ecm_run *runs, size_t run_count);

// The ladder steps taken so far. A step takes one curve through one bit of the exponent.
double ecm_batch_steps(const struct ecm_batch *batch);
