#include "kernels/quark/kernels.h"

#include "kernels/bytes.h"
#include "kernels/quark/hash.h"

void quark_search_portable(const struct launch *launch, uint32_t first, uint32_t end,
                           struct hits *hits) {
    uint64_t bound = load_be64(launch->target);
    uint32_t start = load_be32(launch->start), abandoned = 0;
    for (uint32_t index = first; index < end; index++) {
        uint64_t words[QUARK_WORDS];
        uint32_t nonce = (uint32_t)(start + index * launch->stride);
        if (quark_begin(launch->template_bytes, nonce, words) && !launch->exact) {
            abandoned++;
            continue;
        }
        quark_finish(words);
        if (words[QUARK_TOP_WORD] <= bound)
            hits_add(hits, index);
    }
    __atomic_fetch_add(&hits->abandoned, abandoned, __ATOMIC_RELAXED);
}
