// Many leaves or parents at once, for data that is no matrix.
#pragma once

#include "kernels/rpx/hash.h"

enum { RPX_NODES_MAX = 256 }; // In one call.

struct rpx_record {
    const uint64_t *words;
    size_t count;
};

void rpx_leaves(const struct rpx_record *records, size_t count, uint8_t (*nodes)[RPX_NODE_SIZE]);

// Of 2 * count children.
void rpx_parents(const uint8_t *children, size_t count, uint8_t (*nodes)[RPX_NODE_SIZE]);
