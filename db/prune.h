// Removes what is past keeping, a little at a time, inside a write. Blocks, statements, payments,
// posted jobs, totals and the roll-ups by day are kept for ever.
#pragma once

#include "db/db.h"

// Whether any share is from before this time.
bool prune_is_due(struct db *db, int64_t before);

// A block from before this time that is not settled, and so holds later shares back; or 0.
int64_t prune_obstacle(struct db *db, int64_t before);

// Removes shares, samples, mining jobs and roll-ups by the second from before this time, and
// coarser roll-ups later. Spares each share from an open block's first on; all, while one has no
// first. Returns whether there may be more to do at once.
bool prune(struct db *db, int64_t before, int64_t now);
