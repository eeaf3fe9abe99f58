// What the processor, and the system on it, can run. For `supported` in struct cpu_kernel.
#pragma once

#include <stdbool.h>

static inline bool cpu_is_any(void) {
    return true;
}

#ifdef __x86_64__
static inline bool cpu_has_avx2(void) {
    return __builtin_cpu_supports("avx2");
}

static inline bool cpu_has_avx512(void) {
    return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq");
}
#endif
