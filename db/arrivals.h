// Shares that come a few at a time are stored at the end of a table with no index, and moved to
// `shares` together soon after. A commit then writes a few pages, and not two for each worker.
//
// These run on the writer's connection, inside a write.
#pragma once

#include "db/db.h"
#include "db/records.h"

// Stores the shares of a batch whose lease is known, and gives each claim its status.
void arrivals_take(struct db *db, struct claim_batch *batch, int64_t work);

// It must come before any reading of `shares` that needs them all.
void arrivals_move(struct db *db);
