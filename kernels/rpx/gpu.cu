// Grinding's GPU kernel, for sm_75 and later. It is always exact.
#include "kernels/rpx/kernels.h"

#include "kernels/launch.cuh"
#include "kernels/rpx/search.cuh"

namespace rpx {

__global__ void __launch_bounds__(768, 1)
    search(const __grid_constant__ Arguments args, const void *table, hits *record) {
    const auto *roots = static_cast<const rpx_roots *>(table);
    gpu::search(args.plan, record,
                [&](uint32_t index) { return grind_hash(args.plan, index, roots); });
}

static constexpr gpu_kernel with_roots(gpu_kernel kernel) {
    kernel.table = []() -> const void * { return rpx_get_roots(); };
    kernel.table_bytes = sizeof(rpx_roots);
    return kernel;
}

} // namespace rpx

const gpu_kernel rpx_scalar = rpx::with_roots(gpu::kernel<rpx::Arguments, rpx::search>("scalar"));
