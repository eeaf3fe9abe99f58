// BLAKE-512's GPU kernels, for sm_75 and later. They are always exact.
#include "kernels/blake512/kernels.h"

#include "kernels/blake512/search.cuh"
#include "kernels/launch.cuh"

namespace blake512 {

template <blake::Turns How>
__global__ void __launch_bounds__(1024, 1)
    search(const __grid_constant__ Arguments args, const void *, hits *record) {
    gpu::search(args.plan, record, [&](uint32_t index) { return top_word<How>(args, index); });
}

} // namespace blake512

const gpu_kernel blake512_scalar =
    gpu::kernel<blake512::Arguments, blake512::search<blake::Turns::DOTS>>("scalar");
const gpu_kernel blake512_fp32 =
    gpu::kernel<blake512::Arguments, blake512::search<blake::Turns::FLOATS>>("fp32");
