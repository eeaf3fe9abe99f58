// What the engine needs of the CPU or a GPU: Montgomery's ladder, for a wave of curves at a time.
#pragma once

#include <string.h>

#include "kernels/ecm/curve.h"
#include "worker/ecm/engine.h"

enum { ECM_SHAPES_MAX = 8 };

// Curves that climb side by side: no more than fill the device.
struct ecm_wave {
    struct device *device;
    unsigned width;
    const struct launch_config *config;
    const struct ecm_run *runs;
    size_t run_count;
    uint32_t curves; // In all the runs.
};

// A wave on its way up. Each backend has its own that begins with this.
struct ecm_ladder {
    struct ecm_wave wave;
};

struct ecm_backend {
    uint32_t grain;
    unsigned slots; // How many launches may be in flight.

    // Lists the setups that are worth a trial, likeliest first, and returns how many.
    size_t (*shapes)(struct device *device, unsigned width,
                     struct launch_config shapes[ECM_SHAPES_MAX]);

    // Completes and checks a setup. Its `grain` becomes the curves that fill the device.
    bool (*fit)(struct device *device, unsigned width, struct launch_config *config,
                struct error *error);

    // Each curve begins at (L, H) = (0, P). What the wave points to must outlast the ladder.
    struct ecm_ladder *(*open)(const struct ecm_wave *wave, struct error *error);

    // Starts a launch in a free slot. Stretches come in order, from the exponent's top.
    bool (*climb)(struct ecm_ladder *ladder, unsigned slot, struct ecm_stretch stretch,
                  struct error *error);

    // Sleeps until the slot's launch is done, and gives the seconds that it took.
    bool (*wait)(struct ecm_ladder *ladder, unsigned slot, double *seconds, struct error *error);

    // Writes X and then Z of each curve's L, each of the wave's width and not always below N.
    bool (*read)(struct ecm_ladder *ladder, mp_limb_t *points, struct error *error);

    void (*close)(struct ecm_ladder *ladder);
};

const struct ecm_backend *ecm_cpu_backend(void);
const struct ecm_backend *ecm_gpu_backend(void);

static inline const struct ecm_backend *ecm_backend_of(const struct device *device) {
    return strcmp(device->name, "cpu") == 0 ? ecm_cpu_backend() : ecm_gpu_backend();
}
