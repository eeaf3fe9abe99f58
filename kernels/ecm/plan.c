#include "kernels/ecm/plan.h"

#include <sys/param.h>

#include "kernels/ecm/assembler.h"

enum { SEGMENT_GIANTS_MIN = 128, COMMON_Z_COST = 4 };

// The last is the largest whose table fits an 8 GB card at every width.
static const struct {
    uint32_t d, babies;
} choices[] = {{210, 24}, {2310, 240}, {4620, 480}, {6930, ECM_BABIES_MAX}};

static uint64_t nearest_giant(uint64_t number, uint32_t d) {
    return MAX((number + d / 2) / d, 1);
}

// A segment's giant steps take the slots in which the baby steps had their own Z.
static struct ecm_plan plan_with(struct ecm_bounds bounds, uint32_t d, uint32_t babies) {
    struct ecm_plan plan = {bounds, d, babies, nearest_giant(bounds.b1 + 1, d)};
    uint64_t last_giant = nearest_giant(bounds.b2, d);
    plan.giants = last_giant - plan.first_giant + 1;
    plan.segment_giants = (uint32_t)MIN(MAX(babies / 2, SEGMENT_GIANTS_MIN), plan.giants);
    plan.segments = howmany(plan.giants, plan.segment_giants);
    plan.slots = ECM_FIXED_SLOTS + babies + MAX(babies, 2 * plan.segment_giants);

    uint64_t ladder = ECM_LADDER_BIT_COST * (uint64_t)(64 - __builtin_clzll(last_giant));
    plan.overhead = d / 6 * ECM_SUM_COST + babies * COMMON_Z_COST +
                    plan.giants * (ECM_SUM_COST + COMMON_Z_COST) +
                    plan.segments * (ladder + babies);
    return plan;
}

struct ecm_plan ecm_plan_for(struct ecm_bounds bounds) {
    struct ecm_plan best = {bounds};
    for (size_t i = 0; bounds.b2 > bounds.b1 && i < sizeof choices / sizeof *choices; i++) {
        struct ecm_plan plan = plan_with(bounds, choices[i].d, choices[i].babies);
        if (i == 0 || plan.overhead < best.overhead / 10 * 9) // Memory has a price too.
            best = plan;
    }
    return best;
}
