#include "kernels/quark/kernels.h"

#include "kernels/cpu.h"
#include "kernels/table.h"

static const struct cpu_kernel *const cpu[] = {
    &(const struct cpu_kernel){"portable", cpu_is_any, quark_search_portable},
    NULL,
};

static const struct gpu_kernel *const gpu[] = {
#ifdef ADIT_CUDA
    &quark_tables4, &quark_tables2, &quark_tables1, &quark_small,
#endif
    NULL,
};

const struct kernel_set quark_kernels = {cpu, gpu};
