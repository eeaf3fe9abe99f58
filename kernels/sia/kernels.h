// Sia's search kernels.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search sia_search_portable, sia_search_avx2, sia_search_avx512;

extern const struct gpu_kernel sia_scalar;

#ifdef __cplusplus
}
#endif
