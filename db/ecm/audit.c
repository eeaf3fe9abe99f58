#include "db/ecm/audit.h"

#include "db/ecm/rows.h"
#include "db/sql.h"
#include "proto/names.h"

struct audited_number {
    const struct auditor *auditor;
    struct curve_name name;
    mpz_t number;
};

static void disagree(const struct audited_number *audited, const char *cause) {
    struct error words;
    error_set(&words, "numbers[%u] of job %s %s", audited->name.number,
              job_id_text(audited->name.job).text, cause);
    audited->auditor->disagree(audited->auditor->context, words.message);
}

static void check_factors(const struct audited_number *audited) {
    struct db *db = audited->auditor->db;
    mpz_t factor;
    mpz_init(factor);
    for (sqlite3_stmt *row = db_query(db, sql_ecm_audit_factors, DB_VALUES(NAMED(audited->name)));
         db_next(db, row);) {
        row_number(db, row, 0, factor);
        if (!mpz_divisible_p(audited->number, factor))
            disagree(audited, "has a factor that does not divide it");
    }
    mpz_clear(factor);
}

static void check_parts(const struct audited_number *audited) {
    struct db *db = audited->auditor->db;
    struct number_part part;
    mpz_t product;
    mpz_init(part.value);
    mpz_init_set_ui(product, 1);
    for (sqlite3_stmt *rows = rows_of_parts(db, audited->name); rows_next_part(db, rows, &part);) {
        if (part.primality != PRIMALITY_UNTESTED &&
            number_is_prime(part.value) != (part.primality == PRIMALITY_PRIME))
            disagree(audited, "has a part that is wrongly called prime or composite");
        mpz_pow_ui(part.value, part.value, part.power < NUMBER_BITS_MAX ? part.power : 0);
        mpz_mul(product, product, part.value);
    }
    if (mpz_cmp(product, audited->number) != 0)
        disagree(audited, "is not the product of its parts");
    mpz_clears(part.value, product, NULL);
}

// `row` is a row of sql_ecm_audit_numbers.
static void check_curves(const struct audited_number *audited, sqlite3_stmt *row) {
    struct db *db = audited->auditor->db;
    struct curve_counts counts = {0};
    struct curve_record curve;
    struct curve_result result;
    curve_result_init(&result);
    mpz_t modulus;
    mpz_init_set_ui(modulus, 1);
    if (row_word(row, 8) > 0)
        row_number(db, row, 9, modulus);
    if (!mpz_divisible_p(audited->number, modulus))
        disagree(audited, "has curves on a modulus that does not divide it");
    for (sqlite3_stmt *rows = rows_of_curves(db, audited->name);
         rows_next_curve(db, rows, &curve, &result); counts.done++) {
        counts.checked += curve.checked;
        counts.whole += curve.whole;
        struct error cause;
        if (curve.name.sigma - row_word(row, 7) < row_word(row, 8) &&
            curve_result_check(&result, modulus, &cause) &&
            curve_result_digest(&result) == curve.author.digest)
            continue;
        error_set(&cause, "has a damaged curve, of sigma %u", curve.name.sigma);
        disagree(audited, cause.message);
    }
    mpz_clear(modulus);
    curve_result_destroy(&result);
    if (counts.done != row_word(row, 3) || counts.checked != row_word(row, 4) ||
        counts.whole != row_word(row, 5))
        disagree(audited, "has counts that do not follow from its curves");
}

void audit_ecm(const struct auditor *auditor) {
    struct audited_number audited = {auditor};
    mpz_init(audited.number);
    for (sqlite3_stmt *row = db_query(auditor->db, sql_ecm_audit_numbers, NULL);
         db_next(auditor->db, row);) {
        audited.name = (struct curve_name){sqlite3_column_int64(row, 0), row_word(row, 1), 0};
        row_number(auditor->db, row, 2, audited.number);
        check_factors(&audited);
        check_parts(&audited);
        if (sqlite3_column_int(row, 6))
            check_curves(&audited, row);
    }
    mpz_clear(audited.number);
}
