// A subtree of a statement's Merkle tree: up to 256 of its shares, newest first, read and hashed.
#pragma once

#include "db/ledger.h"
#include "proto/proof.h"

enum { TWIG_HEIGHT = 8, TWIG_LEAVES = 1 << TWIG_HEIGHT };

// Where a subtree begins: its place among the block's subtrees, and the id of its newest share.
struct bud {
    int64_t block, place, newest;
    uint128 counted; // The work in the subtrees before it.
};

struct twig {
    struct bud bud, next; // `next.newest` is 0 if this is the last.
    struct entry entries[TWIG_LEAVES];
    size_t count;
    int height; // Less than TWIG_HEIGHT only if it is the whole tree.

    // The root is node 1, and the children of node i are 2i and 2i + 1.
    uint8_t nodes[2 * TWIG_LEAVES][RPX_NODE_SIZE];
};

// Reads and hashes a subtree, which the caller frees. A damaged share is hashed as it is, for an
// audit to find.
MUST_USE struct twig *twig_grow(struct db *db, struct bud bud);

// The root of a tree of this height whose leaves are all empty.
void twig_empty_node(int height, uint8_t node[RPX_NODE_SIZE]);
