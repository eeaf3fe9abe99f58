// QPoW's search kernels, each defined in the file of its name.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef void qpow_cpu_search(const struct launch *launch, uint32_t first, uint32_t end,
                             struct hits *hits);
qpow_cpu_search qpow_search_portable, qpow_search_avx2, qpow_search_avx512;

extern const struct gpu_kernel qpow_scalar, qpow_mma, qpow_wgmma;

#ifdef __cplusplus
}
#endif
