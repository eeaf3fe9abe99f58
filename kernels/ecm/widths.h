// The widths of factoring's arithmetic, and its limits. Curves of one width can share a launch.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { ECM_WIDTHS = 7, ECM_BITS_MAX = 2048, ECM_SIGMA_MIN = 2, ECM_B1_MIN = 2 };

#define ECM_SIGMA_MAX UINT32_MAX
#define ECM_B1_MAX UINT64_C(10000000000)
#define ECM_B2_MAX UINT64_C(10000000000000)

// Stage 1 takes every prime power up to B1, and stage 2 one more prime, up to B2. B2 is above B1,
// or 0 for no stage 2.
struct ecm_bounds {
    uint64_t b1, b2;
};

// The results of two versions of stage 2 cannot be compared.
enum { ECM_STAGE2_VERSION = 1 };

// In bits, ascending, for an index below ECM_WIDTHS.
static inline unsigned ecm_width_at(size_t index) {
    static const unsigned widths[ECM_WIDTHS] = {256, 384, 512, 768, 1024, 1536, ECM_BITS_MAX};
    return widths[index];
}

// Of the smallest width that holds a number of this many bits, up to ECM_BITS_MAX. None need be
// spare.
static inline size_t ecm_width_index(size_t bits) {
    size_t index = 0;
    while (index < ECM_WIDTHS - 1 && ecm_width_at(index) < bits)
        index++;
    return index;
}

static inline unsigned ecm_width(size_t bits) {
    return ecm_width_at(ecm_width_index(bits));
}
