// Factoring's GPU kernels: one for each stage and width.
#pragma once

#include <stdbool.h>

#include "kernels/ecm/program.h"
#include "kernels/ecm/widths.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ECM_WARP = 32, ECM_BLOCK_STEP = 4 * ECM_WARP }; // A warp for each scheduler.

// A warp runs up to ECM_WARP curves on one number.
struct ecm_warp {
    uint32_t modulus; // Which of the launch's.
    uint32_t first_sigma;
    uint32_t first_curve, curves;
};

// A kernel's argument. What it points to is on the device.
struct ecm_launch {
    const struct ecm_warp *warps;
    const uint32_t *moduli; // Each as modulus.h has it.
    uint32_t *points[2];    // Every curve's L, and every curve's H: X and then Z.
    const uint32_t *piece;  // Of the exponent. Bits `high` - 1 down to `low` are taken.
    uint32_t low, high;
    uint32_t warp_count;
    bool first; // The curves have no points yet.

    // Only for stage 2:
    struct ecm_slice slice;
    uint32_t *tables; // Each warp has `slots` slots, with a number for each lane.
    uint32_t slots;
};

struct ecm_gpu_kernel {
    const void *stages[2];
    size_t shared_per_thread;
};

struct ecm_gpu_kernel ecm_gpu_kernel_of(unsigned width);

// The largest block of at most `threads`. It has whole steps, unless there is no room for one, as
// at 2,048 bits in the 64 KiB of shared memory of an RTX 20 card.
static inline unsigned ecm_gpu_block_within(size_t threads) {
    size_t step = threads < ECM_BLOCK_STEP ? ECM_WARP : ECM_BLOCK_STEP;
    return (unsigned)(threads / step * step);
}

#ifdef __cplusplus
}
#endif
