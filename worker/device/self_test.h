// Trying a device with its setup as it stands: is it right, and how fast is it?
#pragma once

#include "proto/work.h"
#include "worker/device/device.h"

// A range of one nonce, the algorithm's known answer, with a target just above its hash.
struct lease_terms self_test_terms(const struct algo *algo);

// Both forms of the kernel must find the algorithm's known answer, and around it exactly what
// portable C finds at an easy target. The mining form may leave out what is costly.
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
