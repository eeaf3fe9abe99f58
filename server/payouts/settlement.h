// Writes each final block's statement.
//
// A statement follows from what is stored and from nothing else. It is written whole, in the
// transaction that makes its block ready, so a kill leaves it there or still to come, and the same.
#pragma once

#include "db/ledger.h"
#include "server/payouts/credit.h"

// A write that settles every block that is ready. It has no payload.
void settle_blocks(struct db *db, void *payload);

// Works out the first share of each block that is not settled, so that older ones can be removed.
void settlement_mark_needs(struct db *db);

// Each begins a credit. One counts the block's shares, and returns the id of the first. The other
// counts the work in the statement that the block has, and is false if it has none.
int64_t settlement_weigh_shares(struct db *db, const struct open_block *block,
                                struct credit *credit);
bool settlement_weigh_statement(struct db *db, const struct open_block *block,
                                struct credit *credit);

// Whether a statement lists this part.
bool settlement_has_row(const struct open_block *block, const struct part *part);
