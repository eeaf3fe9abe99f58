// Where a device's launch config comes from: the flags first, then the tuning cache, and then a
// fresh tuning. A function that succeeds leaves the device prepared for the algorithm, and
// self-tested.
#pragma once

#include "worker/device/tuner.h"
#include "worker/ecm/engine.h"
#include "worker/options/options.h"

// Applies the flags to the device's present config, with no tuning. On a device that has just been
// opened, that config is the first kernel that fits.
MUST_USE bool launch_configs_override(struct device *device, const struct worker_options *options,
                                      const struct algo *algo, struct error *error);

// Applies the flags to the tuned config, which is found now if the cache lacks it.
MUST_USE bool launch_configs_tune(struct device *device, const struct worker_options *options,
                                  const struct algo *algo, struct cancel_check *cancel,
                                  struct error *error);

// As launch_configs_tune(), unless --kernel says to skip the tuning.
MUST_USE bool launch_configs_choose(struct device *device, const struct worker_options *options,
                                    const struct algo *algo, struct error *error);

// As launch_configs_choose(), but puts off the tuning of an algorithm that --algo does not name, as
// the pool may never lease it. `untuned` says whether it was put off.
MUST_USE bool launch_configs_choose_lazily(struct device *device,
                                           const struct worker_options *options,
                                           const struct algo *algo, bool *untuned,
                                           struct error *error);

// The same flags, for the ECM engine. It borrows from `options`.
struct ecm_options launch_configs_for_ecm(const struct worker_options *options);
