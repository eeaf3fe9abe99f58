// BLAKE-512's search kernels.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search blake512_search_portable, blake512_search_avx2, blake512_search_avx512;

extern const struct gpu_kernel blake512_scalar, blake512_fp32;

#ifdef __cplusplus
}
#endif
