#include "kernels/table.h"

#define KERNELS_ENTRY(name) &name##_kernels,
static const struct kernel_set *const kernel_sets[] = {EACH_ALGO(KERNELS_ENTRY)};

const struct kernel_set *algo_kernels(const struct algo *algo) {
    return kernel_sets[algo_index(algo)];
}
