#include "kernels/rpx/many.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_TARGET __attribute__((target("avx512f,avx512dq")))
#define VECTOR_LANES 8
#define VECTOR_MUL32(a, b) ((vector)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#define VECTOR_ADD_IF_BELOW(x, y, a, b)                                                            \
    ((vector)_mm512_mask_add_epi64((__m512i)(x),                                                   \
                                   _mm512_cmplt_epu64_mask((__m512i)(a), (__m512i)(b)),            \
                                   (__m512i)(x), (__m512i)(y)))
#define RPX_PERMUTE_VECTORS rpx_permute_avx512
#include "kernels/rpx/vector_permute.h"
#endif
