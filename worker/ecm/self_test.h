// Trying a rig: is it right, and how fast is it?
#pragma once

#include "worker/ecm/batch.h"

// Runs a few curves on two numbers of the width, and compares with GMP-ECM's results.
// A difference sets the device's `wrong`.
MUST_USE bool ecm_trial_known_answer(const struct ecm_rig *rig, struct error *error);

// Sets the setup's speed, from a few launches of a full device.
MUST_USE bool ecm_trial_speed(struct ecm_rig *rig, struct error *error);
