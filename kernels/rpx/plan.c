#include "kernels/rpx/plan.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/rpx/grind.h"

static uint32_t mds_entry(unsigned row, unsigned column) {
    static const uint8_t first_row[RPX_WIDTH] = {RPX_MDS_ROW};
    return first_row[(RPX_WIDTH + column - row) % RPX_WIDTH];
}

struct rpx_plan rpx_make_plan(const struct launch *launch) {
    static const uint64_t keys[RPX_ROUNDS][RPX_WIDTH] = {RPX_FIRST_KEYS};
    struct rpx_grind grind = rpx_grind_read(launch->template_bytes);
    struct rpx_plan plan = {
        .output_key = keys[RPX_ROUNDS - 1][grind.output_lane],
        .start = load_be64(launch->start),
        .stride = launch->stride,
        .bound = load_be64(launch->target),
        .count = launch->count,
        .reverse = grind.reverse,
    };
    for (unsigned i = 0; i < RPX_WIDTH; i++) {
        gl_wide sum = keys[0][i];
        for (unsigned j = 0; j < RPX_WIDTH; j++)
            sum += (gl_wide)grind.lanes[j] * mds_entry(i, j);
        plan.prestate[i] = gl_reduce(sum);
        plan.nonce_weights[i] = mds_entry(i, grind.nonce_lane);
        plan.output_weights[i] = mds_entry(grind.output_lane, i);
    }
    return plan;
}
