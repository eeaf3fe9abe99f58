#include "kernels/rpx/many.h"

#include "kernels/cpu.h"

void rpx_permute_portable(uint64_t (*states)[RPX_WIDTH], size_t count) {
    for (size_t i = 0; i < count; i++)
        rpx_permute(states[i]);
}

static rpx_permuter *best_permuter(void) {
#ifdef __x86_64__
    if (cpu_has_avx512())
        return rpx_permute_avx512;
    if (cpu_has_avx2())
        return rpx_permute_avx2;
#endif
    return rpx_permute_portable;
}

// A vector with one or two lanes in use is slower than portable C.
void rpx_permute_many(uint64_t (*states)[RPX_WIDTH], size_t count) {
    (count > 2 ? best_permuter() : rpx_permute_portable)(states, count);
}
