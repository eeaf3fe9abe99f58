// The ladder's GPU kernels, one for each width.
#pragma once

#include <stdbool.h>

#include "kernels/ecm/widths.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ECM_WARP = 32 };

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
};

struct ecm_gpu_kernel {
    const void *entry;
    size_t shared_per_thread;
};

struct ecm_gpu_kernel ecm_gpu_kernel_of(unsigned width);

#ifdef __cplusplus
}
#endif
