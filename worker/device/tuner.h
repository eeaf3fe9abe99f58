// Finds a device's fastest setup for an algorithm, by trying them.
#pragma once

#include "worker/device/device.h"

// Asked before each trial. Once it has answered false, tuning ends with the best setup so far.
struct patience {
    bool (*lasts)(void *context, const struct algo *algo);
    void *context;
};

// NULL is endless patience.
static inline bool patience_lasts(const struct patience *patience, const struct algo *algo) {
    return !patience || patience->lasts(patience->context, algo);
}

// Tries each kernel at each block size, and then larger grids and shorter launches for the best.
// Only a setup that fits the device and passes its known answer can win. It takes about `seconds`
// at most, logs each trial, and leaves the device prepared with the winner.
MUST_USE bool tune(struct device *device, const struct algo *algo, double seconds,
                   const struct patience *patience, struct error *error);

// "wgmma, 132 blocks of 640, 9.8 ms launches"
struct launch_config_text {
    char text[96];
};
struct launch_config_text launch_config_text(const struct launch_config *config);
