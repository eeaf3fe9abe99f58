#include <immintrin.h>

#define VECTOR_LANES 8
#define VECTOR_MUL32(a, b) ((vector)_mm512_mul_epu32((__m512i)(a), (__m512i)(b)))
#define QPOW_CPU_SEARCH qpow_search_avx512
#include "kernels/qpow/cpu_search.h"
