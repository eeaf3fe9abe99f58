// Shares that come a few at a time are appended to `arrivals`, a table with no index, and are moved
// to `shares` together soon after. A commit then writes a few pages in all. Inserting straight into
// `shares` would write two index pages for each worker.
//
// These run on the writer's connection, inside a write.
#pragma once

#include "db/db.h"
#include "db/records.h"

// Stores the shares of a batch whose lease is known, and gives each claim its status.
void arrivals_take(struct db *db, struct claim_batch *batch, int64_t work);

// Moves all arrivals to `shares`. Call it before any read of `shares` that must see every share.
void arrivals_move(struct db *db);
