// Tests of a device at one width of ECM: is it right, and how fast is it?
#pragma once

#include "worker/ecm/batch.h"

// Runs a few curves on two numbers of the width, and compares the residues with GMP-ECM's. Then
// has stage 2 find a prime that is planted in each. A difference sets the device's `faulty`.
MUST_USE bool ecm_self_test_run(const struct ecm_context *context, struct error *error);

// Measures ladder steps a second, over a few launches of a full device.
MUST_USE bool ecm_self_test_speed(const struct ecm_context *context, double *speed,
                                  struct error *error);
