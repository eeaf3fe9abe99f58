// The read-only queries behind the REST routes.
#pragma once

#include "db/db.h"
#include "db/records.h"

// NULL and 0 select everything. Each query heeds the fields that its rows have.
struct filter {
    const char *worker, *host, *account, *chain, *state;
    const struct algo *algo;
    unsigned kinds; // Of alert: a bit for each.
    int64_t job, block;
    int64_t id;       // Of the one row that is wanted.
    int64_t from, to; // From is included, and to is not.
    uint64_t limit;
    const char *cursor;
    bool printed; // Each row is wanted only as JSON text, which spares a long page its tree.
};

enum page {
    PAGE_SHARES,
    PAGE_BLOCKS,
    PAGE_JOBS,
    PAGE_SOLUTIONS,
    PAGE_FACTORS,
    PAGE_ACCOUNTS,
    PAGE_TOKENS,
    PAGE_PAYOUTS,
    PAGE_BALANCES,
    PAGE_PAYMENTS,
    PAGE_ALERTS,
    PAGE_BATCHES,
    PAGE_BATCH_LINES,
    PAGE_ENTRIES,
    PAGE_REPORT,
};

const char *query_page_name(enum page page);

// Adds to `object` an array of rows named after the page, and "next": a cursor, or null.
// The page_* statements in db/sql/ give the rows: the first column is the cursor, and the others
// are the fields.
cJSON *query_page(struct db *db, enum page page, const struct filter *filter, cJSON *object);

// Its text lasts until the next call of query_workers_next().
struct worker_row {
    int64_t id, first_seen, last_seen;
    const char *name, *host, *account, *device, *control, *fault;
    double celsius, watts; // NAN if it gave none.
    unsigned throttles;
    bool has_batch; // Of curves. It may have lapsed.
};

// By name, beginning after the cursor. End early with sqlite3_reset().
sqlite3_stmt *query_workers(struct db *db, const struct filter *filter);
bool query_workers_next(struct db *db, sqlite3_stmt *query, struct worker_row *worker);

// 0 if there is no such account.
int64_t query_account_id(struct db *db, const char *name);

// An object with a count for each status: one worker's, or with 0 the whole pool's.
cJSON *query_claim_totals(struct db *db, int64_t worker);

int64_t query_block_count(struct db *db);

// Objects with a count for each state of a block, and of the open alerts of each kind.
cJSON *query_block_states(struct db *db);
cJSON *query_alert_kinds(struct db *db);

// Effort is work over the difficulty that it was done at, so a block takes 1 on average.
struct fortune {
    double effort; // Since the chain's last block.
    double luck;   // Its last 100 blocks, over their effort. NAN with none.
};

struct fortune query_fortune(struct db *db, const char *chain);

// When the pool saw its first worker.
int64_t query_first_seen(struct db *db);
