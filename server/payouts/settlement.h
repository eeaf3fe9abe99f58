// Writes each final block's statement.
//
// A statement follows from what is stored and from nothing else. It is written whole, in the
// transaction that makes its block ready, so a kill leaves it there or still to come, and the same.
#pragma once

#include "db/ledger.h"
#include "server/payouts/credit.h"

// Settles every block that is ready, inside a write.
void settle_blocks(struct db *db);

// Works out the first share of each block that is not settled, so that older ones can be removed.
void settlement_mark_needs(struct db *db);

// Begins a credit with the work of the shares that the block pays for. Returns the first one's id.
int64_t settlement_weigh_shares(struct db *db, const struct open_block *block,
                                struct credit *credit);

// Begins a credit with the work in the block's stored statement. False if it has none.
bool settlement_weigh_statement(struct db *db, const struct open_block *block,
                                struct credit *credit);

// Whether a statement lists this part.
bool settlement_has_row(const struct open_block *block, const struct part *part);
