// The checks of what is stored that need none of the pool's rules. Each tells of what disagrees.
#pragma once

#include "db/ledger.h"

struct auditor {
    struct db *db;
    void *context;
    void (*disagree)(void *context, const char *words);
    void (*progress)(void *context, double fraction);
};

// Hashes each share again, and returns how many there are.
uint64_t audit_shares(const struct auditor *auditor);

// Hashes each block, and each solution of a posted job.
void audit_solutions(const struct auditor *auditor);

// Totals of claims, the ledger, and every roll-up.
void audit_totals(const struct auditor *auditor);

// Calls `check` for each block that has a statement, saying whether its shares are all still kept.
void audit_each_statement(const struct auditor *auditor,
                          void (*check)(const struct auditor *auditor,
                                        const struct open_block *block, bool shares_kept));

// Whether the block's statement has this part. With NULL, how many parts it has.
int64_t audit_count_parts(struct db *db, const struct open_block *block, const struct part *part);
