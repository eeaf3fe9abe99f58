// The scalar kernel, for sm_75 and later.
#include "kernels/qpow/scalar.cuh"
#include "kernels/qpow/search.cuh"

namespace qpow {

template <bool Exact>
__global__ void __launch_bounds__(768, 1)
    scalar_search(const __grid_constant__ Arguments args, const void *, hits *record) {
    search<Exact>(args, ScalarRounds{{}, args}, record);
}

} // namespace qpow

const gpu_kernel qpow_scalar =
    gpu::kernel<qpow::Arguments, qpow::scalar_search<false>, qpow::scalar_search<true>>("scalar");
