// Writes each final block's statement.
//
// A statement depends only on what is stored. It is written whole, in the transaction that makes
// its block ready. So after a crash it is either complete, or will be written with the same result.
#pragma once

#include "db/ledger/ledger.h"
#include "server/payouts/credit.h"

// Settles every block that is ready, inside a write.
void settle_blocks(struct db *db);

// Records the first share that each unsettled block pays for, so that older shares can be pruned.
void settlement_mark_needs(struct db *db);

// Begins a credit with the work of the shares that the block pays for. Returns the first one's id.
int64_t settlement_weigh_shares(struct db *db, const struct statement_block *block,
                                struct credit *credit);

// Begins a credit with the work in the block's stored statement. False if it has none.
bool settlement_weigh_statement(struct db *db, const struct statement_block *block,
                                struct credit *credit);

// Whether a statement lists this part.
bool settlement_has_row(const struct statement_block *block, const struct part *part);
