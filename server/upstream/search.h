// The order in which a node's chain is searched for the pool's blocks, for as long as it runs.
//
// Each height is searched twice: as soon as it is there, and again once it is buried too deep to
// change. Only the second search is remembered from one run to the next.
#pragma once

#include "server/upstream/upstream.h"

// Starts zeroed.
struct chain_search {
    uint64_t next_buried, next_recent; // 0 until it has begun.
    uint64_t height;                   // The one that is being searched.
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

// Marks the current height as searched.
void search_advance(struct chain_search *search);

// Counts the node's refusal to give the current height, as by a node that prunes. Returns whether
// it has refused so often that the search should skip the height.
bool search_is_hopeless(struct chain_search *search);

// A block at the current height, for the caller to fill in from the chain.
struct block search_block(const struct chain_search *search, const struct upstream *upstream);
