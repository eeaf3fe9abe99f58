#include "db/load.h"

#include "common/memory.h"
#include "db/sql.h"

void load_pool(struct db *db, struct pool_record *pool) {
    db_run(db, sql_pool_insert,
           DB_VALUES(DB_BLOB("secret", pool->secret, POOL_KEY_SIZE),
                     DB_BLOB("identity", pool->identity, POOL_KEY_SIZE)));
    for (sqlite3_stmt *row = db_query(db, sql_pool_select, NULL); db_next(db, row);) {
        db_blob(db, row, 0, pool->secret, POOL_KEY_SIZE);
        db_blob(db, row, 1, pool->identity, POOL_KEY_SIZE);
        pool->last_job = sqlite3_column_int64(row, 2);
    }
}

static uint64_t whole(sqlite3_stmt *row, int column) {
    return (uint64_t)sqlite3_column_int64(row, column);
}

// Reads a row of jobs_live.sql.
static bool read_job(struct db *db, sqlite3_stmt *row, struct job *job) {
    struct error error;
    unsigned state, stop;
    *job = (struct job){
        .id = sqlite3_column_int64(row, 0),
        .created = sqlite3_column_int64(row, 7),
        .ended = sqlite3_column_int64(row, 8),
        .height = whole(row, 9),
        .range = {.count = whole(row, 11), .stride = 1},
        .priority = sqlite3_column_int(row, 12),
    };
    if (!algo_parse(db_text(row, 1), &job->algo, &error) ||
        !difficulty_parse(job->algo, db_text(row, 4), &job->difficulty, &error) ||
        !choice_parse(db_text(row, 6), job_state_names, &state, &error) ||
        !choice_parse(db_text(row, 13), job_stop_names, &stop, &error)) {
        db_fail(db, "a field of job %s %s", job_id_text(job->id).text, error.message);
        return false;
    }
    job->state = state;
    job->stop = stop;
    COPY_TEXT(job->upstream, db_text(row, 3));
    db_blob(db, row, 2, job->template_bytes, job->algo->template_size);
    db_blob(db, row, 5, job->difficulty.target, job->algo->hash_size);
    if (job_is_posted(job))
        db_blob(db, row, 10, job->range.start, job->algo->nonce_size);
    return true;
}

void load_jobs(struct db *db, int64_t since, const struct job_loader *loader) {
    sqlite3_stmt *row = db_query(db, sql_jobs_live, DB_VALUES(DB_INT("since", since)));
    while (db_next(db, row)) {
        struct job job;
        if (!read_job(db, row, &job))
            continue;
        struct job_progress progress = {whole(row, 14), whole(row, 15), whole(row, 16),
                                        whole(row, 17)};
        loader->job(loader->context, &job, progress);
        sqlite3_stmt *range = db_query(db, sql_searched_select, DB_VALUES(DB_INT("job", job.id)));
        while (db_next(db, range))
            loader->searched(loader->context, job.id, whole(range, 0), whole(range, 1));
    }
}

struct chain_tip load_chain_tip(struct db *db, const char *upstream, const struct algo *algo) {
    struct chain_tip tip = {0};
    sqlite3_stmt *row =
        db_query(db, sql_block_latest,
                 DB_VALUES(DB_TEXT("upstream", upstream), DB_TEXT("algo", algo->name)));
    while (db_next(db, row)) {
        struct error error;
        tip.height = whole(row, 0);
        db_blob(db, row, 1, tip.hash, algo->hash_size);
        if (!difficulty_parse(algo, db_text(row, 2), &tip.difficulty, &error))
            db_fail(db, "the last block's difficulty %s", error.message);
    }
    return tip;
}
