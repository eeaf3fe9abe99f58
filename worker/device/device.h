// A GPU or the CPU, behind one table of functions. One thread uses a device at a time.
#pragma once

#include <stdio.h>

#include "common/error.h"
#include "kernels/algo.h"
#include "worker/device/sensors.h"

enum { DEVICE_CPU = -1, DEVICES_MAX = 64, DEVICE_SLOTS = 2, KERNELS_MAX = 8 };

struct device_name {
    char text[16];
};

static inline struct device_name device_name(int number) {
    struct device_name name;
    snprintf(name.text, sizeof name.text, number == DEVICE_CPU ? "cpu" : "gpu%d", number);
    return name;
}

// Two in flight at this length let a new job reach the device within 20 ms.
#define LAUNCH_SECONDS_MAX 0.0098

// How a device runs one algorithm. `prepare` chooses a kernel, block or grid that is left at zero.
struct launch_config {
    char kernel[32];
    unsigned block, grid;  // On a GPU.
    double launch_seconds; // 0 for the longest.

    // Set by `prepare`.
    uint32_t grain; // Launches of a multiple of this leave no thread idle.
    int registers;  // Of a thread, in the mining form. These three are 0 on the CPU.
    size_t shared_bytes;
    double occupancy;

    double speed; // Finished mining hashes a second, as last measured; 0 if not yet.
};

static inline double launch_config_seconds(const struct launch_config *config) {
    return config->launch_seconds > 0 ? config->launch_seconds : LAUNCH_SECONDS_MAX;
}

struct device {
    const struct device_functions *functions;
    char name[16]; // "gpu0" or "cpu"
    char model[96], driver[96];
    unsigned multiprocessors;
    size_t allocated_bytes;                 // In the GPU's own memory.
    struct sensors *sensors;                // May be NULL.
    struct launch_config configs[ALGO_MAX]; // By algo_index(). Each is used only after `prepare`.
    bool faulty; // It has given a wrong result, and has passed no trial since.
};

// A kernel that a device can run. On a GPU, a block is a multiple of `group`, up to `block_max`.
struct kernel_choice {
    const char *name;
    unsigned group, block_max;
};

struct device_functions {
    // Completes and checks the algorithm's setup. No launch may be in flight.
    bool (*prepare)(struct device *device, const struct algo *algo, struct error *error);

    // Starts a launch in a free slot. Launches run in the order of their submission.
    bool (*submit)(struct device *device, unsigned slot, const struct algo *algo,
                   const struct launch *launch, struct error *error);

    // Sleeps until the slot's launch is done, and frees the slot. The hits last until its next use.
    // It should take about `expected` seconds, or 0 to say that no other launch is queued behind
    // it. Adds to `busy` the seconds of work that no other launch has been credited with.
    const struct hits *(*collect)(struct device *device, unsigned slot, double expected,
                                  double *busy, struct error *error);

    // Lists the algorithm's kernels that this device can run, and returns how many.
    size_t (*kernels)(struct device *device, const struct algo *algo,
                      struct kernel_choice choices[KERNELS_MAX]);

    void (*close)(struct device *device);
};

// Replaces an algorithm's setup, and prepares it.
MUST_USE static inline bool device_configure(struct device *device, const struct algo *algo,
                                             struct launch_config config, struct error *error) {
    device->configs[algo_index(algo)] = config;
    return device->functions->prepare(device, algo, error);
}

// With 0 threads, takes one for each processor that the process may use.
struct device *cpu_open(unsigned threads);
unsigned cpu_threads(struct device *cpu);

// How many GPUs there are. With none, `error` says why.
int gpu_count(struct error *error);
MUST_USE struct device *gpu_open(int number, struct error *error);
