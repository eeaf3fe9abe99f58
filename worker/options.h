// The options of adit-worker, its commands, and the devices that the options name.
#pragma once

#include <limits.h>

#include "common/program.h"
#include "proto/client.h"
#include "proto/work.h"
#include "worker/device/device.h"

// GPU numbers, or DEVICE_CPU. Empty for "auto".
struct device_list {
    int numbers[DEVICES_MAX];
    size_t count;
};

struct options {
    char server[SERVER_URL_MAX], token_file[PATH_MAX], name[WORKER_NAME_MAX - 16];
    double report_seconds;

    struct device_list devices;
    uint64_t threads;
    char kernel[32];

    const struct algo *algo; // NULL for all.
    char template_hex[2 * TEMPLATE_MAX + 2], nonce[2 * NONCE_MAX + 2], target[2 * HASH_MAX + 2];
    uint64_t count, stride;
    double seconds;
    bool fast, exact, json;
};

command_runner run_supervisor;                    // supervisor.c
command_runner run_device;                        // shift.c
command_runner run_bench;                         // bench.c
command_runner run_devices, run_hash, run_search; // tools.c

// devices.c

setting_parser setting_devices; // struct device_list

// Settles what "auto" means on this host, and checks that the GPUs named exist.
MUST_USE bool devices_resolve(const struct options *options, struct device_list *list,
                              struct error *error);

MUST_USE struct device *devices_open(const struct options *options, int number,
                                     struct error *error);

// Sets the device up for an algorithm as the options ask, and checks its known answer.
MUST_USE bool devices_ready(struct device *device, const struct options *options,
                            const struct algo *algo, struct error *error);

static inline bool options_include(const struct options *options, const struct algo *algo) {
    return !options->algo || options->algo == algo;
}
