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

// With two launches of this length in flight, a new job reaches the device within 20 ms.
#define LAUNCH_SECONDS_MAX 0.0098

// How a device runs one algorithm. If the kernel, block or grid is empty, `prepare` chooses it.
struct launch_config {
    char kernel[32];
    unsigned block, grid;  // On a GPU.
    double launch_seconds; // 0 means LAUNCH_SECONDS_MAX.

    // Set by `prepare`.
    uint32_t grain; // A launch of a multiple of this many nonces leaves no thread idle.
    int registers;  // Per thread, when not exact. These three are 0 on the CPU.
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
    struct launch_config configs[ALGO_MAX]; // By algo_index(). Each is valid after `prepare`.
    bool faulty; // It has given a wrong result since it last passed a self-test.
};

// A kernel that a device can run. On a GPU, a block is a multiple of `group`, up to `block_max`.
struct kernel_choice {
    const char *name;
    unsigned group, block_max;
};

struct device_functions {
    // Completes and checks the algorithm's launch config. No launch may be in flight.
    bool (*prepare)(struct device *device, const struct algo *algo, struct error *error);

    // Starts a launch in a free slot. Launches run in the order of their submission.
    bool (*submit)(struct device *device, unsigned slot, const struct algo *algo,
                   const struct launch *launch, struct error *error);

    // Sleeps until the slot's launch is done, and frees the slot. The hits are valid until the slot
    // is used again. `expected` is about how many seconds the launch takes, or 0 if no other launch
    // is queued behind it. Adds the launch's seconds to `busy`, less any overlap with an earlier
    // launch.
    const struct hits *(*collect)(struct device *device, unsigned slot, double expected,
                                  double *busy, struct error *error);

    // Lists the algorithm's kernels that this device can run, and returns how many.
    size_t (*kernels)(struct device *device, const struct algo *algo,
                      struct kernel_choice choices[KERNELS_MAX]);

    void (*close)(struct device *device);
};

// Replaces an algorithm's launch config, and prepares the device for it.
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
