#include "kernels/rpx/nodes.h"

#include "kernels/bytes.h"
#include "kernels/rpx/many.h"

// A sponge that has taken its last block gives its place to the last of the others.
void rpx_leaves(const struct rpx_record *records, size_t count, uint8_t (*nodes)[RPX_NODE_SIZE]) {
    uint64_t states[RPX_NODES_MAX][RPX_WIDTH] = {0};
    size_t owners[RPX_NODES_MAX];
    for (size_t i = 0; i < count; i++) {
        owners[i] = i;
        states[i][RPX_LENGTH_LANE] = records[i].count % RPX_RATE;
        states[i][RPX_TAG_LANE] = RPX_LEAF_TAG;
    }
    for (size_t first = 0; count > 0; first += RPX_RATE) {
        for (size_t i = count; i-- > 0;) {
            const struct rpx_record *record = &records[owners[i]];
            if (first < record->count) {
                for (size_t lane = 0; lane < RPX_RATE; lane++)
                    states[i][lane] =
                        first + lane < record->count ? record->words[first + lane] : 0;
            } else {
                rpx_store_node(nodes[owners[i]], states[i]);
                owners[i] = owners[--count];
                memmove(states[i], states[count], sizeof states[i]);
            }
        }
        rpx_permute_many(states, count);
    }
}

void rpx_parents(const uint8_t *children, size_t count, uint8_t (*nodes)[RPX_NODE_SIZE]) {
    uint64_t states[RPX_NODES_MAX][RPX_WIDTH];
    for (size_t i = 0; i < count; i++)
        for (size_t lane = 0; lane < RPX_WIDTH; lane++)
            states[i][lane] = lane < RPX_RATE ? load_be64(&children[8 * (i * RPX_RATE + lane)]) : 0;
    rpx_permute_many(states, count);
    for (size_t i = 0; i < count; i++)
        rpx_store_node(nodes[i], states[i]);
}
