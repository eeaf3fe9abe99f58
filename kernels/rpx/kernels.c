#include "kernels/rpx/kernels.h"

#include "kernels/cpu.h"
#include "kernels/table.h"

static const struct cpu_kernel *const cpu[] = {
    &(const struct cpu_kernel){"portable", cpu_is_any, rpx_search_portable},
    NULL,
};

static const struct gpu_kernel *const gpu[] = {NULL};

const struct kernel_set rpx_kernels = {cpu, gpu};
