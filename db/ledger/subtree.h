// A subtree of a statement's Merkle tree: up to 256 of its shares, newest first, read and hashed.
#pragma once

#include "db/ledger/ledger.h"
#include "proto/proof.h"

enum { SUBTREE_HEIGHT = 8, SUBTREE_LEAVES = 1 << SUBTREE_HEIGHT };

// Where a subtree begins: its place among the block's subtrees, and the id of its newest share.
struct subtree_cursor {
    int64_t block, place, newest;
    uint128 counted; // The work in the subtrees before it.
};

struct subtree {
    struct subtree_cursor cursor, next; // `next.newest` is 0 if this is the last.
    struct proof_entry entries[SUBTREE_LEAVES];
    size_t count;
    int height; // Less than SUBTREE_HEIGHT only if it is the whole tree.

    // The root is node 1, and the children of node i are 2i and 2i + 1.
    uint8_t nodes[2 * SUBTREE_LEAVES][RPX_NODE_SIZE];
};

// Reads and hashes a subtree, which the caller frees. A damaged share is hashed as it is, for an
// audit to find.
MUST_USE struct subtree *subtree_load(struct db *db, struct subtree_cursor cursor);

// The root of a tree of this height whose leaves are all empty.
void subtree_empty_node(int height, uint8_t node[RPX_NODE_SIZE]);
