#include "db/ecm/store.h"

#include <assert.h>
#include <string.h>

#include "common/memory.h"
#include "db/ecm/rows.h"
#include "db/sql.h"

enum { DECIMAL_SIZE = NUMBER_DIGITS_MAX + 3 }; // As mpz_get_str() wants it.

static void write_decimal(char text[DECIMAL_SIZE], const mpz_t number) {
    assert(mpz_sizeinbase(number, 2) <= NUMBER_BITS_MAX);
    mpz_get_str(text, 10, number);
}

static void write_job(struct db *db, void *payload) {
    const struct ecm_job *job = payload;
    const struct ecm_job_terms *terms = &job->terms;
    const struct db_value *values = DB_VALUES(
        DB_INT("job", job->id), DB_INT("b1", terms->bounds.b1), DB_INT("b2", terms->bounds.b2),
        DB_INT("curves", terms->curves), DB_INT("search", terms->search),
        DB_INT("digits", terms->digits), DB_INT("first_sigma", terms->first_sigma),
        DB_INT("priority", terms->priority), DB_TEXT("stop", ecm_job_stop_names[terms->stop]),
        DB_INT("check_millionths", job->check_millionths), DB_INT("salt", job->salt),
        DB_TEXT("state", job_state_names[job->state]), DB_INT("created", job->created),
        DB_INT("ended", job->ended));
    db_run(db, sql_ecm_job_upsert, values);
    db_run(db, sql_ecm_disputes_delete, values);
}

void store_ecm_job(struct writer *writer, const struct ecm_job *job) {
    WRITER_QUEUE(writer, write_job, struct ecm_job) = *job;
}

struct number_write {
    struct curve_name name;
    char value[DECIMAL_SIZE], typed[];
};

static void write_number(struct db *db, void *payload) {
    const struct number_write *write = payload;
    db_run(db, sql_ecm_number_insert,
           DB_VALUES(NAMED(write->name), DB_TEXT("value", write->value),
                     DB_TEXT("typed", write->typed)));
}

void store_ecm_number(struct writer *writer, struct curve_name name,
                      const struct ecm_job_number *number) {
    size_t size = strlen(number->text) + 1;
    struct number_write *write = writer_add(writer, write_number, sizeof *write + size, NULL, NULL);
    write->name = name;
    write_decimal(write->value, number->value);
    memcpy(write->typed, number->text, size);
}

struct plan_write {
    struct curve_name name;
    struct curve_plan plan;
    char modulus[DECIMAL_SIZE];
};

static void write_plan(struct db *db, void *payload) {
    const struct plan_write *write = payload;
    const struct curve_plan *plan = &write->plan;
    const struct db_value *values = DB_VALUES(
        NAMED(write->name), DB_TEXT("modulus", write->modulus), DB_INT("b1", plan->bounds.b1),
        DB_INT("b2", plan->bounds.b2), DB_INT("first_sigma", plan->first_sigma),
        DB_INT("curves", plan->curves), DB_INT("digits", plan->digits),
        DB_INT("wanted", plan->wanted), DB_INT("before", plan->before));
    db_run(db, sql_ecm_curves_delete, values);
    db_run(db, sql_ecm_plan_update, values);
}

void store_ecm_plan(struct writer *writer, struct curve_name name, const struct curve_plan *plan,
                    const mpz_t modulus) {
    struct plan_write *write = writer_add(writer, write_plan, sizeof *write, NULL, NULL);
    write->name = name;
    write->plan = *plan;
    write_decimal(write->modulus, modulus);
}

struct counts_write {
    struct curve_name name;
    struct curve_counts counts;
};

static void write_counts(struct db *db, void *payload) {
    const struct counts_write *write = payload;
    db_run(db, sql_ecm_counts_update,
           DB_VALUES(NAMED(write->name), DB_INT("done", write->counts.done),
                     DB_INT("checked", write->counts.checked),
                     DB_INT("whole", write->counts.whole)));
}

void store_ecm_counts(struct writer *writer, struct curve_name name, struct curve_counts counts) {
    WRITER_QUEUE(writer, write_counts, struct counts_write) = (struct counts_write){name, counts};
}

struct parts_write {
    struct curve_name name;
    size_t count;
    struct part_write {
        uint32_t power, done_digits;
        enum primality primality;
        const char *value; // Points into the text that follows the array.
    } parts[];
};

static void write_parts(struct db *db, void *payload) {
    const struct parts_write *write = payload;
    db_run(db, sql_ecm_parts_delete, DB_VALUES(NAMED(write->name)));
    for (size_t rank = 0; rank < write->count; rank++) {
        const struct part_write *part = &write->parts[write->count - 1 - rank];
        db_run(db, sql_ecm_part_insert,
               DB_VALUES(NAMED(write->name), DB_INT("rank", rank), DB_TEXT("value", part->value),
                         DB_INT("power", part->power), DB_INT("done_digits", part->done_digits),
                         DB_INT_IF("prime", part->primality != PRIMALITY_UNTESTED,
                                   part->primality == PRIMALITY_PRIME)));
    }
}

void store_ecm_parts(struct writer *writer, struct curve_name name, const struct number_part *parts,
                     size_t count) {
    size_t size = sizeof(struct parts_write) + count * sizeof(struct part_write);
    for (size_t i = 0; i < count; i++)
        size += mpz_sizeinbase(parts[i].value, 10) + 2;
    struct parts_write *write = writer_add(writer, write_parts, size, NULL, NULL);
    char *text = (char *)&write->parts[count];
    write->name = name;
    write->count = count;
    for (size_t i = 0; i < count; i++) {
        write->parts[i] =
            (struct part_write){parts[i].power, parts[i].done_digits, parts[i].primality,
                                mpz_get_str(text, 10, parts[i].value)};
        text += strlen(text) + 1;
    }
}

struct primality_write {
    struct curve_name name;
    bool prime;
    char value[DECIMAL_SIZE];
};

static void write_primality(struct db *db, void *payload) {
    const struct primality_write *write = payload;
    db_run(db, sql_ecm_part_set_prime,
           DB_VALUES(NAMED(write->name), DB_TEXT("value", write->value),
                     DB_INT("prime", write->prime)));
}

void store_ecm_primality(struct writer *writer, struct curve_name name, const mpz_t part,
                         bool prime) {
    struct primality_write *write = writer_add(writer, write_primality, sizeof *write, NULL, NULL);
    write->name = name;
    write->prime = prime;
    write_decimal(write->value, part);
}

struct factor_write {
    struct curve_name name;
    unsigned stage;
    char factor[DECIMAL_SIZE];
};

static void write_factor(struct db *db, void *payload) {
    const struct factor_write *write = payload;
    db_run(db, sql_ecm_factor_upsert,
           DB_VALUES(NAMED(write->name), DB_TEXT("factor", write->factor),
                     DB_INT("stage", write->stage)));
}

void store_ecm_factor(struct writer *writer, struct curve_name name, const mpz_t factor,
                      unsigned stage) {
    struct factor_write *write = writer_add(writer, write_factor, sizeof *write, NULL, NULL);
    write->name = name;
    write->stage = stage;
    write_decimal(write->factor, factor);
}

struct curve_write {
    struct curve_record curve;
    size_t factor_size, x_size, factor2_size;
    bool has_x;
    uint8_t bytes[]; // The factor, then x, then factor2 unless that is 1.
};

static void write_curve(struct db *db, void *payload) {
    const struct curve_write *write = payload;
    const struct curve_record *curve = &write->curve;
    const uint8_t *x = write->has_x ? &write->bytes[write->factor_size] : NULL;
    const uint8_t *factor2 =
        write->factor2_size ? &write->bytes[write->factor_size + write->x_size] : NULL;
    db_run(db, sql_ecm_curve_insert,
           DB_VALUES(NAMED(curve->name), DB_INT("worker", curve->author.worker),
                     DB_INT("digest", curve->author.digest), DB_INT("whole", curve->whole),
                     DB_BLOB("factor", write->bytes, write->factor_size),
                     DB_BLOB("x", x, write->x_size),
                     DB_BLOB("factor2", factor2, write->factor2_size)));
}

void store_ecm_curve(struct writer *writer, const struct curve_record *curve,
                     const struct curve_result *result) {
    size_t room = mpz_sizeinbase(result->factor, 256) + mpz_sizeinbase(result->x, 256) +
                  mpz_sizeinbase(result->factor2, 256);
    struct curve_write *write = writer_add(writer, write_curve, sizeof *write + room, NULL, NULL);
    write->curve = *curve;
    write->has_x = result->has_x;
    mpz_export(write->bytes, &write->factor_size, 1, 1, 0, 0, result->factor);
    mpz_export(&write->bytes[write->factor_size], &write->x_size, 1, 1, 0, 0, result->x);
    write->factor2_size = 0;
    if (mpz_cmp_ui(result->factor2, 1) != 0)
        mpz_export(&write->bytes[write->factor_size + write->x_size], &write->factor2_size, 1, 1, 0,
                   0, result->factor2);
}

// A statement whose only parameters are a curve's name and a worker.
struct curve_statement {
    const char *sql;
    struct curve_name name;
    uint32_t worker;
};

static void write_curve_statement(struct db *db, void *payload) {
    const struct curve_statement *statement = payload;
    db_run(db, statement->sql,
           DB_VALUES(NAMED(statement->name), DB_INT("worker", statement->worker)));
}

static void store_curve_statement(struct writer *writer, const char *sql, struct curve_name name,
                                  uint32_t worker) {
    WRITER_QUEUE(writer, write_curve_statement, struct curve_statement) =
        (struct curve_statement){sql, name, worker};
}

void store_ecm_check(struct writer *writer, struct curve_name name, uint32_t checker) {
    store_curve_statement(writer, sql_ecm_curve_check, name, checker);
}

void store_ecm_void(struct writer *writer, struct curve_name name, uint32_t worker) {
    store_curve_statement(writer, sql_ecm_curves_void, name, worker);
    store_curve_statement(writer, sql_ecm_earlier_plans_void, name, worker);
}

void store_ecm_wrong_worker(struct writer *writer, struct curve_name name, uint32_t worker) {
    store_curve_statement(writer, sql_ecm_wrong_insert, name, worker);
    store_curve_statement(writer, sql_ecm_disputes_delete, (struct curve_name){0}, worker);
}

struct batch_write {
    struct batch_record batch;
    size_t lease_count;
    struct lease_record leases[];
};

static void write_batch(struct db *db, void *payload) {
    const struct batch_write *write = payload;
    const struct batch_record *batch = &write->batch;
    db_run(db, sql_ecm_batch_insert,
           DB_VALUES(DB_INT("batch", batch->id), DB_INT("worker", batch->worker),
                     DB_INT("b1", batch->bounds.b1), DB_INT("b2", batch->bounds.b2),
                     DB_INT("bits", batch->bits), DB_INT("rounds", batch->rounds),
                     DB_INT("began", batch->began)));
    for (size_t i = 0; i < write->lease_count; i++)
        db_run(db, sql_ecm_lease_insert,
               DB_VALUES(DB_INT("batch", batch->id), DB_INT("place", i),
                         NAMED(write->leases[i].first), DB_INT("curves", write->leases[i].curves)));
}

struct lease_record *store_ecm_batch(struct writer *writer, const struct batch_record *batch,
                                     size_t lease_count) {
    struct batch_write *write = writer_add(
        writer, write_batch, sizeof *write + lease_count * sizeof *write->leases, NULL, NULL);
    write->batch = *batch;
    write->lease_count = lease_count;
    return write->leases;
}

static void write_batch_end(struct db *db, void *payload) {
    const struct db_value *values = DB_VALUES(DB_INT("batch", *(const int64_t *)payload));
    db_run(db, sql_ecm_leases_delete, values);
    db_run(db, sql_ecm_batch_delete, values);
}

void store_ecm_batch_end(struct writer *writer, int64_t batch) {
    WRITER_QUEUE(writer, write_batch_end, int64_t) = batch;
}

struct decline_write {
    int64_t job;
    uint32_t worker;
    char reason[DECLINE_REASON_MAX];
};

static void write_decline(struct db *db, void *payload) {
    const struct decline_write *write = payload;
    db_run(db, *write->reason ? sql_ecm_decline_upsert : sql_ecm_decline_delete,
           DB_VALUES(DB_INT("job", write->job), DB_INT("worker", write->worker),
                     DB_TEXT("reason", write->reason)));
}

void store_ecm_decline(struct writer *writer, int64_t job, uint32_t worker, const char *reason) {
    struct decline_write *write = writer_add(writer, write_decline, sizeof *write, NULL, NULL);
    write->job = job;
    write->worker = worker;
    COPY_TEXT(write->reason, reason ? reason : "");
}

static void write_dispute(struct db *db, void *payload) {
    const struct dispute *dispute = payload;
    struct result_digest author = dispute->sides[0], rival = dispute->sides[1];
    db_run(db, sql_ecm_dispute_insert,
           DB_VALUES(NAMED(dispute->curve), DB_INT("author", author.worker),
                     DB_INT("author_digest", author.digest), DB_INT("rival", rival.worker),
                     DB_INT("rival_digest", rival.digest)));
}

void store_ecm_dispute(struct writer *writer, const struct dispute *dispute) {
    WRITER_QUEUE(writer, write_dispute, struct dispute) = *dispute;
}
