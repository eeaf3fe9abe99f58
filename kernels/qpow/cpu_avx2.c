#include <immintrin.h>

#define VECTOR_LANES 4
#define VECTOR_MUL32(a, b) ((vector)_mm256_mul_epu32((__m256i)(a), (__m256i)(b)))
#define QPOW_CPU_SEARCH qpow_search_avx2
#include "kernels/qpow/cpu_search.h"
