// Trying a rig: is it right, and how fast is it?
#pragma once

#include "worker/ecm/batch.h"

// Runs a few curves on two numbers of the width, and compares with GMP-ECM's results.
// A difference sets the device's `wrong`.
MUST_USE bool ecm_self_test_run(const struct ecm_context *context, struct error *error);

// Sets the setup's speed, from a few launches of a full device.
MUST_USE bool ecm_self_test_speed(struct ecm_context *context, struct error *error);
