// Removes old data, a little at a time, inside a write. Blocks, statements, payments, posted jobs,
// totals and the daily roll-ups are kept for ever.
#pragma once

#include "db/db.h"
#include "db/records.h"

// Whether any share is from before this time.
bool prune_is_due(struct db *db, int64_t before);

// The id of a block from before this time that stops pruning, because its statement or its tree is
// not finished. 0 if there is none.
int64_t prune_obstacle(struct db *db, int64_t before);

// The chain and terms of the pool's next block.
struct next_block {
    char chain[CHAIN_NAME_MAX]; // Empty if the pool has no node or devnet just now.
    struct credit_terms terms;
};

// Removes shares, samples, mining jobs and roll-ups by the second from before this time, and
// coarser roll-ups later. Returns whether there may be more to do at once.
//
// Shares are removed oldest first. Removal stops at the first share that an unsettled block, or the
// next block, could pay for.
bool prune(struct db *db, int64_t before, int64_t now, const struct next_block *next);
