// The devices that --devices names, and the algorithms that each is to run.
#pragma once

#include "worker/options/options.h"

setting_parser setting_devices; // struct device_list

// Turns "auto" and "gpus" into this host's devices, and checks that the GPUs named exist.
MUST_USE bool devices_resolve(const struct worker_options *options, struct device_list *list,
                              struct error *error);

// The HOST of the worker's name, HOST/DEVICE: --name, or else this host's name.
MUST_USE bool devices_host(const struct worker_options *options, char host[WORKER_NAME_MAX],
                           struct error *error);

MUST_USE struct device *devices_open(const struct worker_options *options, int number,
                                     struct error *error);

// Whether the device is to run this algorithm. Without --algo, it runs each algorithm for which it
// has a kernel, or with --kernel, each that has a kernel of that name.
bool devices_include(struct device *device, const struct worker_options *options,
                     const struct algo *algo);

typedef bool device_visit(struct device *device, const struct worker_options *options,
                          struct error *error);

// Opens and visits each device in turn, until a visit fails.
MUST_USE bool devices_visit(const struct worker_options *options, device_visit *visit,
                            struct error *error);

typedef bool device_task(struct device *device, const struct worker_options *options,
                         const struct algo *algo, struct error *error);

// Runs a task for each algorithm that the device is to run, until a task fails.
MUST_USE bool devices_each_algo(struct device *device, const struct worker_options *options,
                                device_task *task, struct error *error);
