// The GPU kernels. They differ only in what they fit into shared memory: how many of Grøstl's
// tables, and forks for how large a team.
#include "kernels/quark/kernels.h"

#include "kernels/launch.cuh"
#include "kernels/quark/search.cuh"

namespace quark {

// Each GPU gets the largest kernel that fits it. The PTX of sm_80 also serves unknown GPUs, and
// sm_90 gets them all, to test them.
template <unsigned Lanes, int Rows>
__host__ __device__ constexpr bool is_built() {
#if !defined __CUDA_ARCH__ || __CUDA_ARCH__ == 900
    return true;
#elif __CUDA_ARCH__ < 800
    return Lanes == 128;
#else
    return Lanes == 256 && Rows <= (__CUDA_ARCH__ == 800 ? 2 : 1);
#endif
}

static_assert(sizeof(Shared<128, 1>) <= 64 * 1024, "for sm_75");
static_assert(sizeof(Shared<256, 1>) <= 99 * 1024, "for sm_86, sm_89 and sm_120");
static_assert(sizeof(Shared<256, 2>) <= 163 * 1024, "for sm_80");
static_assert(sizeof(Shared<256, 4>) <= 227 * 1024, "for sm_90");

// BMW needs all of the 128 registers that 512 threads leave each.
template <unsigned Lanes, int Rows>
__global__ void __launch_bounds__(is_built<Lanes, Rows>() ? 512 : NO_THREADS, 1)
    search(const __grid_constant__ Arguments args, const void *table, hits *record) {
    if constexpr (is_built<Lanes, Rows>()) {
        extern __shared__ __align__(128) uint64_t dynamic_shared[];
        auto &shared = *reinterpret_cast<Shared<Lanes, Rows> *>(dynamic_shared);
        shared.set_up(static_cast<const uint64_t *>(table), threadIdx.x, blockDim.x);
        __syncthreads();
        Team<Lanes> team = {threadIdx.x, blockDim.x, blockIdx.x, gridDim.x};
        Search<Lanes, Rows>{args, shared, record, team}.run();
    }
}

static const void *table() {
    return groestl_table();
}

template <unsigned Lanes, int Rows>
constexpr gpu_kernel kernel(const char *name) {
    gpu_kernel result = gpu::kernel<Arguments, search<Lanes, Rows>>(name);
    result.group = Lanes;
    result.shared_per_block = sizeof(Shared<Lanes, Rows>);
    result.table = table;
    result.table_bytes = GROESTL_ENTRIES * sizeof(uint64_t);
    return result;
}

} // namespace quark

const gpu_kernel quark_tables4 = quark::kernel<256, 4>("tables4");
const gpu_kernel quark_tables2 = quark::kernel<256, 2>("tables2");
const gpu_kernel quark_tables1 = quark::kernel<256, 1>("tables1");
const gpu_kernel quark_small = quark::kernel<128, 1>("small");
