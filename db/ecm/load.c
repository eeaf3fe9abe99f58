#include "db/ecm/load.h"

#include "db/ecm/rows.h"
#include "db/sql.h"
#include "proto/names.h"

static void refuse(struct db *db, int64_t job) {
    db_fail(db, "job %s is damaged", job_id_text(job).text);
}

static void load_number(struct db *db, const struct curve_plan *plan, struct curve_name name,
                        const struct ecm_loader *loader) {
    struct number_part part;
    mpz_init(part.value);
    size_t parts = 0;
    for (sqlite3_stmt *rows = rows_of_parts(db, name); rows_next_part(db, rows, &part); parts++)
        loader->part(loader->context, &part);
    mpz_clear(part.value);
    if (parts == 0)
        refuse(db, name.job);
    struct curve_record curve = {name};
    for (sqlite3_stmt *rows = rows_of_curves(db, name); rows_next_curve(db, rows, &curve, NULL);) {
        if (curve.name.sigma - plan->first_sigma < plan->curves)
            loader->curve(loader->context, &curve);
        else
            refuse(db, name.job);
    }
}

// `row` is a row of sql_ecm_plans_select. A damaged plan fails the connection, and has no curves.
static struct curve_plan read_plan(struct db *db, sqlite3_stmt *row, int64_t job,
                                   uint32_t most_curves, mpz_t modulus) {
    struct curve_plan plan = {row_bounds(row, 0, 1), row_word(row, 2), row_word(row, 3),
                              row_word(row, 4),      row_word(row, 5), row_word(row, 6)};
    if (plan.curves > most_curves) {
        refuse(db, job);
        plan.curves = 0;
    }
    if (plan.curves)
        row_number(db, row, 7, modulus);
    else
        mpz_set_ui(modulus, 1);
    return plan;
}

static void load_job(struct db *db, sqlite3_stmt *row, const struct ecm_loader *loader) {
    struct ecm_job job = {
        .id = sqlite3_column_int64(row, 0),
        .created = sqlite3_column_int64(row, 1),
        .terms = {row_bounds(row, 2, 10), row_word(row, 3), row_word(row, 4),
                  sqlite3_column_int(row, 5), db_choice(db, row, 6, ecm_job_stop_names),
                  sqlite3_column_int(row, 11), row_word(row, 12)},
        .check_millionths = row_word(row, 7),
        .salt = (uint64_t)sqlite3_column_int64(row, 8),
    };
    uint32_t count = row_word(row, 9), place = 0;
    if (count == 0) {
        refuse(db, job.id);
        return;
    }
    loader->job(loader->context, &job, count);
    mpz_t modulus;
    mpz_init(modulus);
    for (sqlite3_stmt *number =
             db_query(db, sql_ecm_plans_select, DB_VALUES(DB_INT("job", job.id)));
         db_next(db, number); place++) {
        struct curve_plan plan = read_plan(db, number, job.id, ECM_JOB_TOTAL_MAX / count, modulus);
        loader->number(loader->context, place, &plan, modulus);
        load_number(db, &plan, (struct curve_name){job.id, place, 0}, loader);
    }
    mpz_clear(modulus);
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
        .bounds = row_bounds(row, 5, 6),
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
