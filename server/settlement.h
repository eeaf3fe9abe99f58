// Writes each final block's statement.
//
// A statement follows from what is stored and from nothing else. It is written whole, in the
// transaction that makes its block ready, so a kill leaves it there or still to come, and the same.
#pragma once

#include "db/db.h"

// A write that settles every block that is ready. It has no payload.
void settle_blocks(struct db *db, void *payload);
