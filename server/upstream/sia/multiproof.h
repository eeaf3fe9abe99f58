// One Merkle proof for all the elements that a v2 block's transactions refer to.
//
// The chain keeps its elements as the leaves of a row of perfect trees: one for each bit that is
// set in the number of leaves, with the tallest on the left.
#pragma once

#include <stdio.h>

#include "server/upstream/header.h"

struct sia_leaf {
    uint64_t index;
    unsigned height;         // Of its tree: under 64.
    const uint8_t *siblings; // That many hashes, the lowest first. Not copied.
};

// Starts zeroed. The caller frees `leaves`.
struct multiproof {
    struct sia_leaf *leaves;
    size_t count, capacity;
};

// A leaf may be added more than once.
void multiproof_add(struct multiproof *proof, struct sia_leaf leaf);

// Writes a number of leaves that implies the height of each, and then the hashes that cannot be
// worked out from the leaves. Fails if no one row of trees has them all.
MUST_USE bool multiproof_write(struct multiproof *proof, FILE *file, struct error *error);
