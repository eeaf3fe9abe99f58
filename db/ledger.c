#include "db/ledger.h"

#include "common/memory.h"
#include "db/sql.h"

bool ledger_read(struct db *db, int64_t id, struct open_block *block) {
    sqlite3_stmt *row = db_query(db, sql_block_terms, DB_VALUES(DB_INT("block", id)));
    if (!db_next(db, row))
        return false;
    *block = (struct open_block){
        .id = sqlite3_column_int64(row, 0),
        .terms = {db_choice(db, row, 2, scheme_names), sqlite3_column_double(row, 3),
                  (unsigned)sqlite3_column_int(row, 4)},
        .reward = db_amount(db, row, 6),
        .finder = sqlite3_column_int64(row, 7),
        .round_after = sqlite3_column_int64(row, 8),
        .last_share = sqlite3_column_int64(row, 9),
        .first_share = sqlite3_column_int64(row, 10),
    };
    COPY_TEXT(block->chain, db_text(row, 1));
    COPY_TEXT(block->difficulty.decimal, db_text(row, 5));
    sqlite3_reset(row);
    return true;
}

bool ledger_next_ready(struct db *db, struct open_block *block) {
    return ledger_read(db, db_integer(db, sql_block_to_settle, NULL), block);
}

bool ledger_next_unmarked(struct db *db, struct open_block *block) {
    return ledger_read(db, db_integer(db, sql_block_unmarked, NULL), block);
}

void ledger_set_first_share(struct db *db, const struct open_block *block, int64_t share) {
    db_run(db, sql_block_first_share,
           DB_VALUES(DB_INT("block", block->id), DB_INT("first", share)));
}

sqlite3_stmt *ledger_query_shares(struct db *db, const struct open_block *block, int64_t after,
                                  int64_t last) {
    return db_query(db, sql_shares_to_credit,
                    DB_VALUES(DB_TEXT("chain", block->chain), DB_INT("after", after),
                              DB_INT("last", last), DB_INT("block", block->id)));
}

int64_t ledger_visit_shares(struct db *db, const struct open_block *block, int64_t after,
                            work_visitor *visit, void *context) {
    sqlite3_stmt *row = ledger_query_shares(db, block, after, block->last_share);
    int64_t oldest = block->last_share;
    for (bool wanted = true; wanted && db_next(db, row); oldest = sqlite3_column_int64(row, 2))
        wanted =
            visit(context, sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1));
    sqlite3_reset(row);
    return oldest;
}

void ledger_visit_statement(struct db *db, const struct open_block *block, work_visitor *visit,
                            void *context) {
    sqlite3_stmt *row = db_query(db, sql_payouts_of_block, DB_VALUES(DB_INT("block", block->id)));
    while (db_next(db, row))
        visit(context, sqlite3_column_int64(row, 0), db_amount(db, row, 1));
}

void ledger_put_part(struct db *db, const struct open_block *block, const struct part *part) {
    struct short_text work = amount_text(part->work), amount = amount_text(part->amount);
    const struct db_value *values = DB_VALUES(
        DB_INT("block", block->id), DB_INT("account", part->account),
        DB_TEXT("work", part->account ? work.text : NULL), DB_TEXT("amount", amount.text));
    db_run(db, sql_earning_add, values);
    db_run(db, sql_payout_upsert, values);
}

void ledger_close(struct db *db, const struct open_block *block, int64_t time) {
    db_run(db, sql_block_settle, DB_VALUES(DB_INT("block", block->id), DB_INT("time", time)));
}

bool ledger_correct(struct db *db, int64_t block, uint128 reward, bool *known,
                    struct error *error) {
    static const char *const obstacles[] = {
        "the block is orphaned, and has no reward",
        "the block was found before statements were kept",
        "a part of the block's statement has been paid",
    };
    struct short_text text = amount_text(reward);
    const struct db_value *values = DB_VALUES(DB_INT("block", block), DB_TEXT("reward", text.text));
    sqlite3_stmt *row = db_query(db, sql_block_standing, values);
    *known = db_next(db, row);
    const char *obstacle = *known ? NULL : "there is no block with that id";
    for (int i = 0; !obstacle && i < (int)COUNT_OF(obstacles); i++)
        if (sqlite3_column_int(row, i))
            obstacle = obstacles[i];
    sqlite3_reset(row);
    if (obstacle)
        return fail(error, "%s", obstacle);
    db_run(db, sql_block_correct, values);
    return true;
}

// The last of the oldest due parts that add up to the amount, or 0.
static int64_t last_part_paid(struct db *db, const struct db_value *values,
                              const struct payment *payment, struct error *error) {
    uint128 left = payment->amount, next = 0;
    int64_t last = 0;
    sqlite3_stmt *row = db_query(db, sql_payouts_due, values);
    while (db_next(db, row) && (next = db_amount(db, row, 1)) <= left) {
        last = sqlite3_column_int64(row, 0);
        left -= next;
        next = 0;
    }
    sqlite3_reset(row);
    if (left == 0)
        return last;
    uint128 sum = payment->amount - left;
    if (next)
        error_set(error,
                  "a payment covers whole parts, oldest first: the nearest sums are %s and %s",
                  amount_text(sum).text, amount_text(sum + next).text);
    else
        error_set(error, "only %s is due to %s on %s", amount_text(sum).text, payment->account,
                  payment->chain);
    return 0;
}

int64_t ledger_pay(struct db *db, int64_t account, const struct payment *payment, int64_t time,
                   struct error *error) {
    struct short_text amount = amount_text(payment->amount);
    const struct db_value *values = DB_VALUES(
        DB_INT("account", account), DB_TEXT("chain", payment->chain), DB_INT("time", time),
        DB_TEXT("amount", amount.text), DB_TEXT("reference", payment->reference));
    sqlite3_stmt *row = db_query(db, sql_payment_select, values);
    if (db_next(db, row)) {
        int64_t earlier =
            db_amount(db, row, 1) == payment->amount ? sqlite3_column_int64(row, 0) : 0;
        error_set(error, "a payment of %s to %s has that reference already", db_text(row, 1),
                  payment->account);
        sqlite3_reset(row);
        return earlier;
    }
    int64_t last = last_part_paid(db, values, payment, error);
    if (!last)
        return 0;
    int64_t id = db_integer(db, sql_payment_insert, values);
    db_run(db, sql_payouts_pay,
           DB_VALUES(DB_INT("account", account), DB_TEXT("chain", payment->chain),
                     DB_INT("last", last), DB_INT("payment", id)));
    return id;
}
