// Tests of a device with its present launch config: is it right, and how fast is it?
#pragma once

#include "proto/work.h"
#include "worker/device/device.h"

// A range of one nonce, the algorithm's known answer, with a target just above its hash.
struct lease_terms self_test_terms(const struct algo *algo);

// The mining and the exact form of the kernel must both find the algorithm's known answer. At an
// easy target they must also find just what portable C finds among the nonces around it, except
// that the mining form may abandon costly ones. Sets or clears the device's `faulty`.
MUST_USE bool self_test_run(struct device *device, const struct algo *algo, struct error *error);

struct speed_measurement {
    uint64_t nonces, hashes; // An abandoned nonce is no hash.
    double seconds, busy_seconds;
    double joules; // NAN if the device has no meter.
};

static inline double measured_speed(const struct speed_measurement *measurement) {
    return (double)measurement->hashes / measurement->seconds;
}

// Searches synthetic work for about this long, after a short warm-up.
MUST_USE bool self_test_speed(struct device *device, const struct algo *algo, bool exact,
                              double seconds, struct speed_measurement *measurement,
                              struct error *error);
