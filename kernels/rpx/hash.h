// RPX256 in exact portable C, with lambda_vm's layout of lanes. Any 64-bit word is taken, and
// stands for its value mod p. Every word that comes out is below p.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/rpx/constants.h"

#ifdef __cplusplus
extern "C" {
#endif

// A node is a digest's four words, each big-endian.
enum { RPX_NODE_SIZE = 8 * RPX_DIGEST };

// A leaf's sponge begins with its length mod 8, and "LFML", in these lanes.
enum { RPX_LENGTH_LANE = 8, RPX_TAG_LANE = 9, RPX_LEAF_TAG = 0x4c4d464c };

void rpx_permute(uint64_t state[RPX_WIDTH]);

// The digest of a state that has been permuted.
void rpx_store_node(uint8_t node[RPX_NODE_SIZE], const uint64_t state[RPX_WIDTH]);

void rpx_leaf(const uint64_t *words, size_t count, uint8_t node[RPX_NODE_SIZE]);

// `node` may be either child.
void rpx_parent(const uint8_t left[RPX_NODE_SIZE], const uint8_t right[RPX_NODE_SIZE],
                uint8_t node[RPX_NODE_SIZE]);

// A word of p or more hashes as its reduced twin does, so a node from outside must pass this.
bool rpx_node_is_canonical(const uint8_t node[RPX_NODE_SIZE]);

#ifdef __cplusplus
}
#endif
