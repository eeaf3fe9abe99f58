// What the engine needs of the CPU or a GPU: both stages' launches, for a wave of curves at a time.
#pragma once

#include <string.h>

#include "kernels/ecm/curve.h"
#include "worker/ecm/engine.h"

// Curves that run side by side: no more than fill the device.
struct ecm_wave {
    struct device *device;
    unsigned width;
    const struct launch_config *config;
    const struct ecm_run *runs;
    size_t run_count;
    uint32_t curves; // In all the runs.
    uint32_t slots;  // In each curve's table, or 0 with no stage 2.
};

// A wave's ladder in progress. Each backend embeds this in a struct of its own.
struct ecm_ladder {
    struct ecm_wave wave;
};

// Copies X and then Z of each curve's L (0) or H (1), with no launch in flight. Each number has the
// wave's width. It may exceed N when it is read, but not when it is written.
typedef bool ecm_transfer(struct ecm_ladder *ladder, unsigned which, mp_limb_t *points,
                          struct error *error);

struct ecm_backend {
    uint32_t grain; // The curves of one run take up a multiple of this many places in a wave.
    unsigned slots; // How many launches may be in flight.

    // Describes the backend's one kernel. Returns false if the device cannot run it at this width.
    bool (*kernel)(struct device *device, unsigned width, struct kernel_choice *choice);

    // Completes and checks a launch config, and sets its `grain` to the curves that fill the
    // device.
    bool (*prepare)(struct device *device, unsigned width, struct launch_config *config,
                    struct error *error);

    // How many places the device has memory for, in a wave of this width and these slots.
    uint32_t (*room)(const struct ecm_wave *wave);

    // Starts each curve's ladder at (low, high) = (0, P). What the wave points to is borrowed.
    struct ecm_ladder *(*open)(const struct ecm_wave *wave, struct error *error);

    // Starts a launch in a free slot, over a stretch of the exponent's bits. Stretches come in
    // order, from the top bit down.
    bool (*climb)(struct ecm_ladder *ladder, unsigned slot, struct ecm_stretch stretch,
                  struct error *error);

    // The same for stage 2's instructions, which are borrowed until the launch is done or, if there
    // are several slots, until this returns.
    bool (*execute)(struct ecm_ladder *ladder, unsigned slot, struct ecm_slice slice,
                    struct error *error);

    // Sleeps until the slot's launch is done, and gives the seconds that it took.
    bool (*wait)(struct ecm_ladder *ladder, unsigned slot, double *seconds, struct error *error);

    ecm_transfer *read, *write;

    void (*close)(struct ecm_ladder *ladder);
};

const struct ecm_backend *ecm_cpu_backend(void);
const struct ecm_backend *ecm_gpu_backend(void);

static inline const struct ecm_backend *ecm_backend_of(const struct device *device) {
    return strcmp(device->name, "cpu") == 0 ? ecm_cpu_backend() : ecm_gpu_backend();
}
