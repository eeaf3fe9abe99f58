// Removes what is past keeping, a little at a time, inside a write. Blocks, statements, payments,
// posted jobs, totals and the roll-ups by day are kept for ever.
#pragma once

#include "db/db.h"
#include "db/records.h"

// Whether any share is from before this time.
bool prune_is_due(struct db *db, int64_t before);

// A block from before this time that is not settled, and so holds later shares back; or 0.
int64_t prune_obstacle(struct db *db, int64_t before);

// What the pool's next block will be.
struct next_block {
    char chain[CHAIN_NAME_MAX]; // Of its nodes or its devnet. Empty if it has neither just now.
    struct credit_terms terms;
};

// Removes shares, samples, mining jobs and roll-ups by the second from before this time, and
// coarser roll-ups later. Returns whether there may be more to do at once.
//
// Shares go oldest first, and stop at the first that an open block or the next block could pay for.
bool prune(struct db *db, int64_t before, int64_t now, const struct next_block *next);
