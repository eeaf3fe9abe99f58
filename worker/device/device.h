// A GPU or the CPU, behind one table of functions. One thread uses a device at a time.
#pragma once

#include "common/error.h"
#include "kernels/algo.h"

enum { DEVICE_CPU = -1, DEVICES_MAX = 64, DEVICE_SLOTS = 2 };

// How a device runs one algorithm. A field left at zero is chosen by `prepare`.
struct setup {
    char kernel[32];
    unsigned block, grid; // On a GPU.
    double launch_seconds;

    uint32_t grain; // Set by `prepare`: launches of a multiple of this leave no thread idle.
    double speed;   // Mining hashes a second, as last measured; 0 if not yet.
};

struct device {
    const struct device_functions *functions;
    char name[16]; // "gpu0" or "cpu"
    char model[96];
    struct setup setups[ALGO_MAX]; // By algo_index(). Each is used only after `prepare`.
};

struct device_functions {
    // Completes and checks the algorithm's setup. No launch may be in flight.
    bool (*prepare)(struct device *device, const struct algo *algo, struct error *error);

    // Starts a launch in a free slot. Launches run in the order of their submission.
    bool (*submit)(struct device *device, unsigned slot, const struct algo *algo,
                   const struct launch *launch, struct error *error);

    // Sleeps until the slot's launch is done, and frees the slot. The hits last until its next use.
    // Adds to `busy` the seconds of work that no other launch has been credited with.
    const struct hits *(*collect)(struct device *device, unsigned slot, double *busy,
                                  struct error *error);

    // Prints a line for each of the algorithm's kernels.
    void (*list_kernels)(struct device *device, const struct algo *algo);

    void (*close)(struct device *device);
};

// With 0 threads, takes one for each processor that the process may use.
struct device *cpu_open(unsigned threads);

// How many GPUs there are. With none, `error` says why.
int gpu_count(struct error *error);
MUST_USE struct device *gpu_open(int number, struct error *error);
