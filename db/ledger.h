// Statements. These read what they write, so they run on the writer's connection,
// inside a write.
#pragma once

#include "db/db.h"
#include "db/records.h"

// What a block's statement follows from.
struct open_block {
    int64_t id;
    char chain[CHAIN_NAME_MAX];
    struct credit_terms terms;
    struct difficulty difficulty; // Only its decimal.
    uint128 reward;
    int64_t finder;                  // An account, or 0 if it is not known.
    int64_t round_after, last_share; // Ids of shares.
    int64_t first_share;             // 0 until it has been set.
    int64_t pruned_share;            // The last of its chain's that has been removed, or 0.
    int64_t time;
    bool set_by_operator; // Its reward.
};

// Each is false if there is none: the block with this id; the next that is ready to be settled; and
// the next that is not settled, and whose first share has not been set.
bool ledger_read(struct db *db, int64_t id, struct open_block *block);
bool ledger_next_ready(struct db *db, struct open_block *block);
bool ledger_next_unmarked(struct db *db, struct open_block *block);

// The oldest share that the block pays for, or might.
void ledger_set_first_share(struct db *db, const struct open_block *block, int64_t share);

// Returns whether it wants more.
typedef bool work_visitor(void *context, int64_t account, uint128 work);

// The shares of the block's chain, from `last` back to, but without, `after`. The columns are the
// account, the difficulty and the id.
sqlite3_stmt *ledger_query_shares(struct db *db, const struct open_block *block, int64_t after,
                                  int64_t last);

// Visits those from the block's last.
// Returns the id of the oldest that was visited, or else of that last one.
int64_t ledger_visit_shares(struct db *db, const struct open_block *block, int64_t after,
                            work_visitor *visit, void *context);

// The work in the statement that the block had before its reward was corrected, if any.
void ledger_visit_statement(struct db *db, const struct open_block *block, work_visitor *visit,
                            void *context);

// Adds a part to the block's statement, or corrects its amount. Either is an entry.
void ledger_put_part(struct db *db, const struct open_block *block, const struct part *part);

// `partial` says that some of the shares that it should pay for were gone.
void ledger_close(struct db *db, const struct open_block *block, bool partial, int64_t time);
