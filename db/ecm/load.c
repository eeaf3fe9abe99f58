#include "db/ecm/load.h"

#include "db/ecm/rows.h"
#include "db/sql.h"
#include "proto/names.h"

static void refuse(struct db *db, int64_t job) {
    db_fail(db, "job %s is damaged", job_id_text(job).text);
}

static void load_number(struct db *db, const struct ecm_job *job, struct curve_name name,
                        const struct ecm_loader *loader) {
    struct number_part part;
    mpz_init(part.value);
    size_t parts = 0;
    for (sqlite3_stmt *rows = rows_of_parts(db, name); rows_next_part(db, rows, &part); parts++)
        loader->part(loader->context, &part);
    mpz_clear(part.value);
    if (parts == 0)
        refuse(db, job->id);
    struct curve_record curve = {name};
    for (sqlite3_stmt *rows = rows_of_curves(db, name); rows_next_curve(db, rows, &curve, NULL);) {
        if (curve.name.sigma - job->terms.first_sigma < job->terms.curves)
            loader->curve(loader->context, &curve);
        else
            refuse(db, job->id);
    }
}

static void load_job(struct db *db, sqlite3_stmt *row, const struct ecm_loader *loader) {
    struct ecm_job job = {
        .id = sqlite3_column_int64(row, 0),
        .created = sqlite3_column_int64(row, 1),
        .terms = {(uint64_t)sqlite3_column_int64(row, 2), row_word(row, 3), row_word(row, 4),
                  sqlite3_column_int(row, 5), db_choice(db, row, 6, ecm_job_stop_names)},
        .check_millionths = row_word(row, 7),
        .salt = (uint64_t)sqlite3_column_int64(row, 8),
    };
    uint32_t count = row_word(row, 9), place = 0;
    if (count == 0 || job.terms.curves == 0 || job.terms.curves > ECM_JOB_TOTAL_MAX / count) {
        refuse(db, job.id);
        return;
    }
    loader->job(loader->context, &job, count);
    mpz_t value;
    mpz_init(value);
    for (sqlite3_stmt *number =
             db_query(db, sql_ecm_numbers_select, DB_VALUES(DB_INT("job", job.id)));
         db_next(db, number); place++) {
        row_number(db, number, 1, value);
        loader->number(loader->context, place, value);
        load_number(db, &job, (struct curve_name){job.id, place, 0}, loader);
    }
    mpz_clear(value);
}

static struct curve_name read_name(sqlite3_stmt *row) {
    return (struct curve_name){sqlite3_column_int64(row, 0), row_word(row, 1), row_word(row, 2)};
}

static void load_batch(struct db *db, sqlite3_stmt *row, const struct ecm_loader *loader) {
    struct batch_record batch = {
        .id = sqlite3_column_int64(row, 0),
        .began = sqlite3_column_int64(row, 1),
        .worker = row_word(row, 2),
        .bits = row_word(row, 3),
        .rounds = row_word(row, 4),
        .b1 = (uint64_t)sqlite3_column_int64(row, 5),
    };
    loader->batch(loader->context, &batch);
    for (sqlite3_stmt *lease =
             db_query(db, sql_ecm_leases_select, DB_VALUES(DB_INT("batch", batch.id)));
         db_next(db, lease);)
        loader->lease(loader->context, (struct lease_record){read_name(lease), row_word(lease, 3)});
}

int64_t load_ecm(struct db *db, const struct ecm_loader *loader) {
    for (sqlite3_stmt *row = db_query(db, sql_ecm_jobs_running, NULL); db_next(db, row);)
        load_job(db, row, loader);
    for (sqlite3_stmt *row = db_query(db, sql_ecm_batches_select, NULL); db_next(db, row);)
        load_batch(db, row, loader);
    for (sqlite3_stmt *row = db_query(db, sql_ecm_disputes_select, NULL); db_next(db, row);)
        loader->dispute(loader->context, &(struct dispute){read_name(row),
                                                           {{row_word(row, 3), row_word(row, 4)},
                                                            {row_word(row, 5), row_word(row, 6)}}});
    return db_integer(db, sql_ecm_last_job, NULL);
}
