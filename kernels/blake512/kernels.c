#include "kernels/blake512/kernels.h"

#include "kernels/cpu.h"
#include "kernels/table.h"

static const struct cpu_kernel *const cpu[] = {
#ifdef __x86_64__
    &(const struct cpu_kernel){"avx512", cpu_has_avx512, blake512_search_avx512},
    &(const struct cpu_kernel){"avx2", cpu_has_avx2, blake512_search_avx2},
#endif
    &(const struct cpu_kernel){"portable", cpu_is_any, blake512_search_portable},
    NULL,
};

static const struct gpu_kernel *const gpu[] = {
#ifdef ADIT_CUDA
    &blake512_fp32,
    &blake512_scalar,
#endif
    NULL,
};

const struct kernel_set blake512_kernels = {cpu, gpu};
