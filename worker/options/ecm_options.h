// What the options ask of the engine.
#pragma once

#include "common/memory.h"
#include "worker/ecm/engine.h"
#include "worker/options/options.h"

// A kernel or a shape among them is for mining, unless the worker does nothing but factor.
static inline struct ecm_wishes ecm_wishes_of(const struct options *options) {
    struct setup setup = {.launch_seconds = options->launch_ms / 1000};
    if (options->only_ecm) {
        COPY_TEXT(setup.kernel, options->kernel);
        setup.block = (unsigned)options->block;
        setup.grid = (unsigned)options->grid;
    }
    return (struct ecm_wishes){options->cache_dir, setup, .rests = options->pause_ms > 0};
}
