// What the options ask of the engine.
#pragma once

#include "common/memory.h"
#include "worker/ecm/engine.h"
#include "worker/options/options.h"

// A kernel or a shape among them is for mining, unless the worker does nothing but factor.
static inline struct ecm_options ecm_options_of(const struct options *options) {
    struct launch_config config = {.launch_seconds = options->launch_ms / 1000};
    if (options->only_ecm) {
        COPY_TEXT(config.kernel, options->kernel);
        config.block = (unsigned)options->block;
        config.grid = (unsigned)options->grid;
    }
    return (struct ecm_options){options->cache_dir, config, .pauses = options->pause_ms > 0};
}
