// Grinding's search kernels.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search rpx_search_portable;

#ifdef __cplusplus
}
#endif
