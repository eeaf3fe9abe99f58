#include "kernels/rpx/kernels.h"

#include "kernels/bytes.h"
#include "kernels/rpx/grind.h"

void rpx_search_portable(const struct launch *launch, uint32_t first, uint32_t end,
                         struct hits *hits) {
    struct rpx_grind grind = rpx_grind_read(launch->template_bytes);
    uint64_t start = load_be64(launch->start), target = load_be64(launch->target);
    for (uint32_t index = first; index < end; index++)
        if (rpx_grind_hash(&grind, start + index * launch->stride) < target)
            hits_add(hits, index);
}
