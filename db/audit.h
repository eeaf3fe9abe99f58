// The audit's checks that need none of the pool's rules. Each reports what it finds through
// `disagree`.
#pragma once

#include "db/ledger/ledger.h"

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

// Checks the totals of claims, the ledger, and every roll-up.
void audit_totals(const struct auditor *auditor);

// Calls `check` for each block that has a statement, saying whether its shares are all still kept.
void audit_each_statement(const struct auditor *auditor,
                          void (*check)(const struct auditor *auditor,
                                        const struct statement_block *block, bool shares_kept));

// Counts the parts of the block's statement that equal `part`, or all its parts if `part` is NULL.
int64_t audit_count_parts(struct db *db, const struct statement_block *block,
                          const struct part *part);
