#include "db/pool/timeline.h"

#include "common/memory.h"
#include "db/sql.h"

struct timeline_status timeline_status_load(struct db *db, bool *restored) {
    struct timeline_status status = {0};
    for (sqlite3_stmt *row = db_query(db, sql_timeline_status_select, NULL); db_next(db, row);) {
        status.generation = sqlite3_column_int64(row, 0);
        COPY_TEXT(status.doubt, db_text(row, 1));
        status.latest_seen = sqlite3_column_int64(row, 2);
        *restored = sqlite3_column_int(row, 3);
        status.confirmed = sqlite3_column_int64(row, 4);
    }
    return status;
}

void timeline_status_renew(struct db *db, int64_t generation) {
    db_run(db, sql_timeline_new_generation, DB_VALUES(DB_INT("generation", generation)));
}

void timeline_status_confirm(struct db *db, int64_t now) {
    db_run(db, sql_timeline_confirm, DB_VALUES(DB_INT("now", now)));
}

void timeline_status_doubt(struct db *db, const char *doubt, int64_t seen) {
    db_run(db, sql_timeline_doubt, DB_VALUES(DB_TEXT("doubt", doubt), DB_INT("seen", seen)));
}

void timeline_status_note_restore(struct db *db) {
    db_run(db, sql_pool_restored, NULL);
}

int64_t sequence_load(struct db *db) {
    return db_integer(db, sql_sequence_select, NULL);
}

void run_begin(struct db *db, uint64_t id, int64_t time) {
    db_run(db, sql_start_insert, DB_VALUES(DB_INT("run", id), DB_INT("time", time)));
}

struct run *runs_load(struct db *db, size_t *count) {
    struct run *runs = NULL;
    size_t capacity = *count = 0;
    for (sqlite3_stmt *row = db_query(db, sql_starts_select, NULL); db_next(db, row); ++*count) {
        runs = reserve(runs, &capacity, *count + 1, sizeof *runs);
        runs[*count] =
            (struct run){(uint64_t)sqlite3_column_int64(row, 0), sqlite3_column_int64(row, 1)};
    }
    return runs;
}

struct stamp_text stamp_load(struct db *db) {
    struct stamp stamp = {0};
    uint8_t secret[POOL_KEY_SIZE] = {0};
    for (sqlite3_stmt *row = db_query(db, sql_stamp_select, NULL); db_next(db, row);) {
        stamp = (struct stamp){sqlite3_column_int64(row, 0), (uint64_t)sqlite3_column_int64(row, 1),
                               sqlite3_column_int64(row, 2)};
        db_blob(db, row, 3, secret, sizeof secret);
    }
    return stamp_seal(stamp, secret);
}
