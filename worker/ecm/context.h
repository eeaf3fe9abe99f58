// A device, prepared for one width.
#pragma once

#include "worker/ecm/backend.h"
#include "worker/ecm/exponent.h"

struct ecm_context {
    struct device *device;
    const struct ecm_backend *backend;
    unsigned width;
    struct launch_config config; // With no speed, launches begin at one bit and grow.
    bool pauses; // Queue no launch behind another, so that the device is idle between steps.
    struct ecm_exponent **cached_exponent; // The engine's, for its next batch. May be NULL.
};
