#include "db/arrivals.h"

#include "db/sql.h"

enum { WORTH_THEIR_PAGES = 8 }; // So many of one worker's claims go straight to `shares`.

// Being stored outranks being stale, so that a late retry learns that its share counted.
static bool is_duplicate(struct db *db, enum claim_status verdict, bool straight,
                         const struct db_value *share) {
    if (verdict != CLAIM_ACCEPTED)
        return verdict == CLAIM_STALE && db_integer(db, sql_share_is_stored, share);
    if (straight)
        return !db_run(db, sql_share_insert, share);
    return !db_run(db, sql_arrival_key_insert, share) || !db_run(db, sql_arrival_insert, share);
}

void arrivals_take(struct db *db, struct claim_batch *batch, int64_t work) {
    bool straight = batch->count >= WORTH_THEIR_PAGES;
    if (straight)
        arrivals_move(db);
    for (struct judged_claim *claim = batch->claims; claim < batch->claims + batch->count;
         claim++) {
        const struct db_value *share = DB_VALUES(
            DB_INT("work", work), DB_BLOB("nonce", claim->nonce, batch->terms.algo->nonce_size),
            DB_INT("job", batch->job), DB_INT("worker", batch->worker),
            DB_INT("account", batch->account), DB_INT("difficulty", batch->terms.difficulty),
            DB_INT("time", batch->time));
        claim->status =
            is_duplicate(db, claim->verdict, straight, share) ? CLAIM_DUPLICATE : claim->verdict;
    }
}

void arrivals_move(struct db *db) {
    if (!db_run(db, sql_arrivals_move, NULL))
        return;
    db_run(db, sql_arrivals_clear, NULL);
    db_run(db, sql_arrival_keys_clear, NULL);
}
