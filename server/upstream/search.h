// The order in which a node's chain is searched for the pool's blocks, for as long as it runs.
//
// Each height is looked at twice: as soon as it is there, and again once it is buried too deep to
// change. Only the second look is remembered from one run to the next.
#pragma once

#include "server/upstream/upstream.h"

// Zero it at first.
struct chain_search {
    uint64_t next_buried, next_recent; // 0 until it has begun.
    uint64_t height;                   // That is being looked at.
    bool is_buried;
    unsigned refusals; // In a row.
};

// A height that the chain had not passed at `time`, judged from its usual seconds for a block, less
// `margin` blocks.
uint64_t search_height_before(int64_t time, uint64_t best, unsigned block_seconds, uint64_t margin);

// Begins where the last run left off, or else before the pool first mined the chain. Does nothing
// once the search has begun.
void search_begin(struct chain_search *search, const struct upstream *upstream, uint64_t best,
                  unsigned block_seconds, uint64_t margin);

// Sets the height to look at next. False if there is none for now.
bool search_next(struct chain_search *search, const struct upstream *upstream, uint64_t best,
                 uint64_t depth);

// That height has been looked at.
void search_advance(struct chain_search *search);

// The node has declined to tell of that height, as one that prunes does. Returns whether it has so
// often that the search should go on without.
bool search_is_hopeless(struct chain_search *search);

// One that is to be filled in from the chain's block at that height.
struct block search_block(const struct chain_search *search, const struct upstream *upstream);
