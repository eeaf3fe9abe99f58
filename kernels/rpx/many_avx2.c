#include "kernels/rpx/many.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_TARGET __attribute__((target("avx2")))
#define VECTOR_LANES 4
#define VECTOR_MUL32(a, b) ((vector)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#define RPX_PERMUTE_VECTORS rpx_permute_avx2
#include "kernels/rpx/vector_permute.h"
#endif
