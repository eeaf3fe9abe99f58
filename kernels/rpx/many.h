// Many RPX256 permutations at once, with a state in each lane of the processor's vectors.
#pragma once

#include "kernels/rpx/hash.h"

#ifdef __cplusplus
extern "C" {
#endif

// Does what rpx_permute() does to each of `count` states. Multiples of 8 waste nothing.
typedef void rpx_permuter(uint64_t (*states)[RPX_WIDTH], size_t count);

// With the best instruction set that the processor has.
rpx_permuter rpx_permute_many;

// With a given one, which it must have.
rpx_permuter rpx_permute_portable, rpx_permute_avx2, rpx_permute_avx512;

#ifdef __cplusplus
}
#endif
