// What a curve costs, in modular products. On one device and at one width, time is about
// proportional to that.
#pragma once

#include "kernels/ecm/widths.h"

enum { ECM_STEP_COST = 8 }; // For each bit of stage 1's exponent.

// Of both stages.
double ecm_cost(struct ecm_bounds bounds);
