#include "kernels/blake512/plan.h"

#include "kernels/bytes.h"

struct blake512_plan blake512_make_plan(const struct launch *launch) {
    struct blake512_plan plan = {
        .bound = load_be64(launch->target),
        .start = load_be32(launch->start),
        .stride = (uint32_t)launch->stride, // It is wider only in a launch of one nonce.
        .count = launch->count,
    };
    uint64_t m[BLAKE_WORDS];
    blake512_begin(launch->template_bytes, sizeof plan.header, plan.midstate, m);
    m[BLAKE512_NONCE_WORD] &= ~(uint64_t)UINT32_MAX;
    memcpy(plan.header, m, sizeof plan.header);
    for (int half = 0; half < BLAKE_HALVES; half++)
        if (half != BLAKE512_NONCE_WORD)
            BLAKE512_HALF(plan.midstate, m, 0, half);
    return plan;
}
