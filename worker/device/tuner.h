// Finds a device's fastest launch config by trying them, and keeps the winner in the tuning cache.
// Mining and ECM each describe themselves to the tuner as a workload.
#pragma once

#include "worker/device/device.h"

// What a device can be tuned for: one mining algorithm, or ECM at one width.
struct workload {
    const struct workload_kind *kind;
    const void *subject; // For the kind's functions: the algorithm, or the ECM context.
    struct device *device;
    struct launch_config *config; // The one that the device uses for this workload.
    char name[32];                // For the log: "qpow", "ecm at 512 bits".
    char cache_name[20];          // For the tuning cache: "qpow", "ecm512".
};

struct workload_kind {
    // Lists the kernels that the device can run, and returns how many.
    size_t (*kernels)(const struct workload *workload, struct kernel_choice choices[KERNELS_MAX]);

    // Completes `workload->config`, and fails if it does not fit the device.
    bool (*prepare)(const struct workload *workload, struct error *error);

    // Fails if the prepared config gets the known answer wrong.
    bool (*self_test)(const struct workload *workload, struct error *error);

    // Sets `workload->config->speed`, in about `seconds` at most.
    bool (*measure)(const struct workload *workload, double seconds, struct error *error);

    double margin; // What a config must gain to replace an earlier one: the noise of `measure`.

    // For a kind with several kernels: each attempt is logged, a config that fails is skipped, and
    // the winner is also tried with larger grids and shorter launches. For a kind with one kernel,
    // any failure is the device's, and ends the tuning.
    bool explores;
};

// Lets another thread end a tuning early. The best config so far then wins.
struct cancel_check {
    bool (*should_cancel)(void *context); // Called before each attempt, until it returns true.
    void *context;
    bool cancelled; // Set by the tuner.
};

// Each function below that succeeds leaves the device prepared for the workload. `cancel` may be
// NULL, and `cache_dir` is as tuning_cache.h takes it.

// Prepares this config, and runs its self-test.
MUST_USE bool tuner_apply(const struct workload *workload, struct launch_config config,
                          struct error *error);

// Tries each kernel at each block size, for about 16 seconds at most. Only a config that fits the
// device and passes its self-test can win.
MUST_USE bool tuner_search(const struct workload *workload, struct cancel_check *cancel,
                           struct error *error);

// Applies the cached config. Fails, with the reason, if there is none that works.
MUST_USE bool tuner_load(const struct workload *workload, const char *cache_dir,
                         struct error *error);

// Applies the cached config, or else searches and caches the winner. A cache that cannot be written
// costs only a warning.
MUST_USE bool tuner_load_or_search(const struct workload *workload, const char *cache_dir,
                                   struct cancel_check *cancel, struct error *error);

// Searches whatever the cache holds, and fails if the winner cannot be cached.
MUST_USE bool tuner_retune(const struct workload *workload, const char *cache_dir,
                           struct error *error);

// "wgmma, 132 blocks of 640, 9.8 ms launches"
struct launch_config_text {
    char text[96];
};
struct launch_config_text launch_config_text(const struct launch_config *config);
