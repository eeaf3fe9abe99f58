// Sia's search kernels, each defined in the file of its name.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search sia_search_portable, sia_search_avx2, sia_search_avx512;

#ifdef __cplusplus
}
#endif
