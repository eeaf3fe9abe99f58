// What tuning found: a small file for each kind of card and each algorithm. It holds only for the
// driver and the build of adit-worker that made it.
#pragma once

#include "worker/device/device.h"

// With an empty `folder`, both use $XDG_CACHE_HOME/adit or ~/.cache/adit.

// Fails, with the reason, if the file is missing, damaged or out of date.
MUST_USE bool tuning_cache_load(const char *folder, const struct device *device,
                                const struct algo *algo, struct setup *setup, struct error *error);

// Saves the device's present setup.
MUST_USE bool tuning_cache_save(const char *folder, const struct device *device,
                                const struct algo *algo, struct error *error);
