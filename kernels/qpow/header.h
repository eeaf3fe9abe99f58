// The hash of a Quantus block's header.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { QPOW_DIGEST_SIZE = 110 };

struct qpow_header {
    uint8_t parent[32], state_root[32], extrinsics_root[32], zk_tree_root[32];
    uint32_t number;

    // 4 times the number of items, then the items, filled with zeros or cut short.
    uint8_t digest[QPOW_DIGEST_SIZE];
};

// With every item of the digest it is the block's hash. Without the last, the seal, it is the
// template that was mined.
void qpow_header_hash(const struct qpow_header *header, uint8_t hash[32]);
