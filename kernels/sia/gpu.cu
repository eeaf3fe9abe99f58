// Sia's GPU kernel, for sm_75 and later. It is always exact.
#include "kernels/sia/kernels.h"

#include "kernels/launch.cuh"
#include "kernels/sia/search.cuh"

namespace sia {

__global__ void __launch_bounds__(1024, 1)
    search(const __grid_constant__ Arguments args, const void *, hits *record) {
    gpu::search(args.plan, record, [&](uint32_t index) { return top_word(args, index); });
}

} // namespace sia

const gpu_kernel sia_scalar = gpu::kernel<sia::Arguments, sia::search>("scalar");
