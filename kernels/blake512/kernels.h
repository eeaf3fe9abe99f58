// BLAKE-512's search kernels, each defined in the file of its name.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search blake512_search_portable, blake512_search_avx2, blake512_search_avx512;

#ifdef __cplusplus
}
#endif
