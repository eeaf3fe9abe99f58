// Quark's search kernels.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search quark_search_portable;

extern const struct gpu_kernel quark_tables4, quark_tables2, quark_tables1, quark_small;

#ifdef __cplusplus
}
#endif
