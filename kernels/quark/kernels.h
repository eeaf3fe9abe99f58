// Quark's search kernels, each defined in the file of its name.
#pragma once

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

cpu_search quark_search_portable;

#ifdef __cplusplus
}
#endif
