// QPoW's search kernels, each defined in the file of its name.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search qpow_search_portable, qpow_search_avx2, qpow_search_avx512;

extern const struct gpu_kernel qpow_scalar, qpow_mma, qpow_wgmma;

#ifdef __cplusplus
}
#endif
