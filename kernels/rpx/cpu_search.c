// The CPU kernels. They differ only in what permutes a batch of states.
#include "kernels/rpx/kernels.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/rpx/grind.h"
#include "kernels/rpx/many.h"

enum { BATCH = 8 };

static void search(rpx_permuter *permute, const struct launch *launch, uint32_t first, uint32_t end,
                   struct hits *hits) {
    struct rpx_grind grind = rpx_grind_read(launch->template_bytes);
    uint64_t start = load_be64(launch->start), target = load_be64(launch->target);
    for (uint32_t index = first; index < end; index += BATCH) {
        uint32_t count = end - index < BATCH ? end - index : BATCH;
        uint64_t states[BATCH][RPX_WIDTH];
        for (uint32_t i = 0; i < count; i++) {
            memcpy(states[i], grind.lanes, sizeof states[i]);
            states[i][grind.nonce_lane] =
                gl_add(grind.lanes[grind.nonce_lane], start + (index + i) * launch->stride);
        }
        permute(states, count);
        for (uint32_t i = 0; i < count; i++)
            if (rpx_grind_finish(&grind, states[i][grind.output_lane]) < target)
                hits_add(hits, index + i);
    }
}

void rpx_search_portable(const struct launch *launch, uint32_t first, uint32_t end,
                         struct hits *hits) {
    search(rpx_permute_portable, launch, first, end, hits);
}

#ifdef __x86_64__
void rpx_search_avx2(const struct launch *launch, uint32_t first, uint32_t end, struct hits *hits) {
    search(rpx_permute_avx2, launch, first, end, hits);
}

void rpx_search_avx512(const struct launch *launch, uint32_t first, uint32_t end,
                       struct hits *hits) {
    search(rpx_permute_avx512, launch, first, end, hits);
}
#endif
