// One line per algorithm. Its folder defines NAME_algo and NAME_kernels.
// New ones go last: leases that outlive an upgrade name an algorithm by its place.
#pragma once

#include "kernels/algo.h"

#define EACH_ALGO(ALGO) ALGO(qpow) ALGO(sia) ALGO(blake512) ALGO(quark) ALGO(rpx)

#define DECLARE_ALGO(name)                                                                         \
    extern const struct algo name##_algo;                                                          \
    extern const struct kernel_set name##_kernels;
EACH_ALGO(DECLARE_ALGO)
