// The savepoint around each change, and the changes to a block.
#include "db/ledger/changes.h"

#include <inttypes.h>

#include "common/memory.h"
#include "db/sql.h"

int64_t change_make(struct db *db, change_maker *make, struct change *change) {
    change->unknown = false;
    db_run(db, "SAVEPOINT change", NULL);
    int64_t id = make(db, change);
    if (!id)
        db_run(db, "ROLLBACK TO change", NULL);
    db_run(db, "RELEASE change", NULL);
    return id;
}

static bool refuse_unknown_block(struct db *db, struct change *change) {
    int64_t typed = change->request.id;
    int64_t meant = db_integer(db, sql_block_at_height, DB_VALUES(DB_INT("block", typed)));
    return meant ? change_unknown(change,
                                  "%" PRId64 " is a height, and no block's id: the pool's "
                                  "block at that height is block %" PRId64,
                                  typed, meant)
                 : change_unknown(change, "there is no block with that id");
}

// Refuses a block that is unknown or can have no statement, or that is not on `chain` if that is
// given.
static bool check_block(struct db *db, struct change *change, const char *chain, bool *held) {
    sqlite3_stmt *row =
        db_query(db, sql_block_status, DB_VALUES(DB_INT("block", change->request.id)));
    if (!db_next(db, row))
        return refuse_unknown_block(db, change);
    struct error *error = &change->error;
    *held = sqlite3_column_int(row, 2);
    bool fit = sqlite3_column_int(row, 0) ? fail(error, "the block is orphaned, and has no reward")
               : sqlite3_column_int(row, 1)
                   ? fail(error, "the block was found before statements were kept")
                   : !*chain || strcmp(chain, db_text(row, 3)) == 0 ||
                         fail(error, "the block is on %s, and not on %s", db_text(row, 3), chain);
    sqlite3_reset(row);
    return fit;
}

int64_t change_correct_reward(struct db *db, struct change *change) {
    const struct ledger_request *request = &change->request;
    if (!check_block(db, change, request->chain, &(bool){false}))
        return 0;
    struct short_text reward = amount_text(request->amount);
    db_run(db, sql_block_correct,
           DB_VALUES(DB_INT("block", request->id), DB_TEXT("reward", reward.text)));
    return request->id;
}

int64_t change_release_block(struct db *db, struct change *change) {
    bool held = false;
    if (!check_block(db, change, "", &held))
        return 0;
    if (!held)
        return fail(&change->error, "the block is not held");
    db_run(db, sql_block_release,
           DB_VALUES(DB_INT("block", change->request.id),
                     DB_INT_IF("account", change->account, change->account)));
    return change->request.id;
}
