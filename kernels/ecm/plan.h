// The shape of stage 2 for a pair of bounds. Each prime is i D + j or i D - j, for a giant step i,
// and a baby step j that is below D / 2 and coprime to D.
//
// A curve may also find a prime by luck, at some other i D + j. So the plan depends on the bounds
// alone, and every device gives the same results. A change to it needs a new ECM_STAGE2_VERSION.
#pragma once

#include "kernels/ecm/widths.h"

// Slots that hold no baby or giant step.
enum { ECM_FIXED_SLOTS = 16, ECM_BABIES_MAX = 720 };

struct ecm_plan {
    struct ecm_bounds bounds;
    uint32_t d, babies;
    uint64_t first_giant, giants;
    uint32_t segment_giants; // How many are in the table at a time.
    uint64_t segments;       // 0 if there is no stage 2.
    uint32_t slots;          // In each curve's table.
    uint64_t overhead;       // About how many products make the steps, rather than compare them.
};

struct ecm_plan ecm_plan_for(struct ecm_bounds bounds);
