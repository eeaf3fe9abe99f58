// How many curves a factor takes, and which bounds find it soonest. A factor "of D digits" is a
// prime near 10^(D - 1/2), as it is to GMP-ECM. See docs/internals/ecm-odds.md.
//
// Any thread may call these. The first call takes about ten milliseconds, and the rest under one.
#pragma once

#include "proto/ecm/number.h"

enum { EFFORT_DIGITS_MIN = 10 };

// The B2 that gives most factors for the time, of the size that this B1 suits. For B1 from B1_MIN
// to B1_MAX, it is above B1, at most ECM_B2_MAX, and has two significant digits.
uint64_t effort_b2_for(uint64_t b1);

// The expected number of curves, after which a factor of that size is still missed with probability
// 1/e. It is at least 1, and is infinite where the bounds are hopelessly small.
double effort_curves(struct ecm_bounds bounds, unsigned digits);

struct effort {
    unsigned digits;
    struct ecm_bounds bounds;
    uint64_t curves; // effort_curves(), rounded up. At most ECM_JOB_CURVES_MAX.
};

// The quickest effort for EFFORT_DIGITS_MIN to EFFORT_DIGITS_MAX digits, on a farm where up to
// `parallel` curves take as long as one (1 if unknown). Its B1 is 1, 1.5, 2, 3, 5 or 7 times a
// power of ten, so that jobs can share batches, and its B2 is effort_b2_for() that.
struct effort effort_for(unsigned digits, uint64_t parallel);
