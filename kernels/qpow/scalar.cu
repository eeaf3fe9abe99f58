#include "kernels/qpow/kernels.h"
#include "kernels/qpow/scalar.cuh"

namespace qpow {

template <bool Exact>
__global__ void __launch_bounds__(512, 1)
    scalar_search(const __grid_constant__ Arguments args, hits *record) {
    for (uint32_t index = blockIdx.x * blockDim.x + threadIdx.x; index < args.plan.count;
         index += gridDim.x * blockDim.x)
        if (scalar_top_word<Exact>(args, index) <= args.plan.bound)
            record_hit(record, index);
}

static auto scalar_form(bool exact) {
    return exact ? scalar_search<true> : scalar_search<false>;
}

static const void *scalar_entry(bool exact) {
    return reinterpret_cast<const void *>(scalar_form(exact));
}

static void scalar_enqueue(const launch *search, const gpu_call *call) {
    scalar_form(search->exact)<<<call->grid, call->block, 0, call->stream>>>(arguments(search),
                                                                             call->hits);
}

} // namespace qpow

const gpu_kernel qpow_scalar = {"scalar", qpow::scalar_entry, qpow::scalar_enqueue};
