// Leaves and parents.
#include "kernels/rpx/hash.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"

void rpx_store_node(uint8_t node[RPX_NODE_SIZE], const uint64_t state[RPX_WIDTH]) {
    for (size_t i = 0; i < RPX_DIGEST; i++)
        store_be64(&node[8 * i], state[i]);
}

void rpx_leaf(const uint64_t *words, size_t count, uint8_t node[RPX_NODE_SIZE]) {
    uint64_t state[RPX_WIDTH] = {
        [RPX_LENGTH_LANE] = count % RPX_RATE, [RPX_TAG_LANE] = RPX_LEAF_TAG};
    for (size_t first = 0; first < count; first += RPX_RATE) {
        for (size_t i = 0; i < RPX_RATE; i++)
            state[i] = first + i < count ? words[first + i] : 0;
        rpx_permute(state);
    }
    rpx_store_node(node, state);
}

void rpx_parent(const uint8_t left[RPX_NODE_SIZE], const uint8_t right[RPX_NODE_SIZE],
                uint8_t node[RPX_NODE_SIZE]) {
    uint64_t state[RPX_WIDTH] = {0};
    for (size_t i = 0; i < RPX_DIGEST; i++) {
        state[i] = load_be64(&left[8 * i]);
        state[RPX_DIGEST + i] = load_be64(&right[8 * i]);
    }
    rpx_permute(state);
    rpx_store_node(node, state);
}

bool rpx_node_is_canonical(const uint8_t node[RPX_NODE_SIZE]) {
    for (size_t i = 0; i < RPX_DIGEST; i++)
        if (load_be64(&node[8 * i]) >= GL_P)
            return false;
    return true;
}
