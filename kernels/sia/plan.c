#include "kernels/sia/plan.h"

#include "kernels/bytes.h"

struct sia_plan sia_make_plan(const struct launch *launch) {
    struct sia_plan plan = {
        .stride = launch->stride,
        .bound = load_be64(launch->target),
        .count = launch->count,
    };
    sia_begin(launch->template_bytes, plan.midstate, plan.message);
    plan.message[SIA_NONCE_WORD] = load_be64(launch->start);
    for (int half = 0; half < BLAKE_HALVES; half++)
        if (SIA_IS_IN_MIDSTATE(0, half))
            SIA_HALF(plan.midstate, plan.message, 0, half);
    return plan;
}
