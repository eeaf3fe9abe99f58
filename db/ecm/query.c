#include "db/ecm/query.h"

#include <stdlib.h>

#include "db/ecm/rows.h"
#include "db/sql.h"
#include "proto/ecm/save_line.h"

enum { CURVES_AT_ONCE = 256 };

static void put_number(cJSON *json, const char *key, const mpz_t number) {
    char *text = number_text(number);
    cJSON_AddStringToObject(json, key, text);
    free(text);
}

static void put_primality(cJSON *json, const char *key, enum primality primality) {
    if (primality == PRIMALITY_UNTESTED)
        cJSON_AddNullToObject(json, key);
    else
        cJSON_AddBoolToObject(json, key, primality == PRIMALITY_PRIME);
}

// The cofactor is the largest part, to the power 1. Its further powers are listed as factors.
static void put_parts(struct db *db, struct curve_name name, cJSON *json) {
    cJSON *factors = cJSON_AddArrayToObject(json, "factors"), *last = NULL;
    struct number_part part = {0};
    mpz_init(part.value);
    bool factored = true;
    for (sqlite3_stmt *rows = rows_of_parts(db, name); rows_next_part(db, rows, &part);) {
        last = json_append_object(factors);
        put_number(last, "factor", part.value);
        cJSON_AddNumberToObject(last, "power", part.power);
        put_primality(last, "probable_prime", part.primality);
        factored &= part.primality == PRIMALITY_PRIME;
    }
    if (part.power > 1)
        cJSON_ReplaceItemInObject(last, "power", cJSON_CreateNumber(part.power - 1));
    else
        cJSON_Delete(cJSON_DetachItemViaPointer(factors, last));
    put_number(json, "cofactor", part.value);
    put_primality(json, "cofactor_probable_prime", part.primality);
    cJSON_AddBoolToObject(json, "factored", factored);
    mpz_clear(part.value);
}

static void put_numbers(struct db *db, int64_t job, cJSON *numbers) {
    mpz_t value;
    mpz_init(value);
    for (sqlite3_stmt *row = db_query(db, sql_ecm_numbers_select, DB_VALUES(DB_INT("job", job)));
         db_next(db, row);) {
        cJSON *number = json_append_object(numbers);
        row_number(db, row, 1, value);
        cJSON_AddStringToObject(number, "number", db_text(row, 2));
        cJSON_AddStringToObject(number, "value", db_text(row, 1));
        cJSON_AddNumberToObject(number, "bits", (double)mpz_sizeinbase(value, 2));
        cJSON_AddNumberToObject(number, "curves_done", sqlite3_column_double(row, 3));
        cJSON_AddNumberToObject(number, "found_whole", row_word(row, 4));
        put_parts(db, (struct curve_name){job, row_word(row, 0), 0}, number);
    }
    mpz_clear(value);
}

static void put_size(cJSON *json, const char *key, uint32_t digits) {
    cJSON_AddItemToObject(json, key, digits ? cJSON_CreateNumber(digits) : cJSON_CreateNull());
}

// Adds the job's bounds and curves. Returns the size of factor that they are for, or 0.
static uint32_t put_plan(struct db *db, const struct db_value *job, cJSON *json) {
    sqlite3_stmt *row = db_query(db, sql_ecm_job_plan, job);
    bool any = db_next(db, row);
    cJSON_AddNumberToObject(json, "b1", any ? sqlite3_column_double(row, 0) : 0);
    cJSON_AddNumberToObject(json, "b2", any ? sqlite3_column_double(row, 1) : 0);
    cJSON_AddNumberToObject(json, "curves", any ? row_word(row, 2) : 0);
    uint32_t digits = any ? row_word(row, 3) : 0;
    sqlite3_reset(row);
    return digits;
}

// `row` is the job's row of sql_ecm_job_select.
static void put_terms(struct db *db, const struct db_value *job, sqlite3_stmt *row, cJSON *json) {
    uint32_t next_digits = put_plan(db, job, json);
    bool searches = sqlite3_column_int(row, 2), running = sqlite3_column_int(row, 4);
    cJSON_AddNumberToObject(json, "first_sigma", row_word(row, 0));
    cJSON_AddBoolToObject(json, "residues_kept", sqlite3_column_int(row, 1) && !searches);
    cJSON_AddNumberToObject(json, "curves_checked", sqlite3_column_double(row, 5));
    if (!searches) {
        cJSON_AddNullToObject(json, "search");
        return;
    }
    cJSON *search = cJSON_AddObjectToObject(json, "search");
    put_size(search, "digits", row_word(row, 3));
    cJSON_AddNumberToObject(search, "done_digits",
                            (double)db_integer(db, sql_ecm_job_done_digits, job));
    put_size(search, "next_digits", running ? next_digits : 0);
}

static void put_declines(struct db *db, const struct db_value *job, cJSON *declines) {
    for (sqlite3_stmt *row = db_query(db, sql_ecm_declines_select, job); db_next(db, row);) {
        cJSON *decline = json_append_object(declines);
        cJSON_AddStringToObject(decline, "worker", db_text(row, 0));
        cJSON_AddStringToObject(decline, "reason", db_text(row, 1));
    }
}

bool query_ecm_job(struct db *db, int64_t job, cJSON *json) {
    const struct db_value *values = DB_VALUES(DB_INT("job", job));
    sqlite3_stmt *row = db_query(db, sql_ecm_job_select, values);
    if (!db_next(db, row))
        return false;
    put_terms(db, values, row, json);
    sqlite3_reset(row);
    put_declines(db, values, cJSON_AddArrayToObject(json, "declined"));
    cJSON *wrong_workers = cJSON_AddArrayToObject(json, "wrong_workers");
    for (row = db_query(db, sql_ecm_wrong_select, values); db_next(db, row);) {
        cJSON *wrong = json_append_object(wrong_workers);
        cJSON_AddStringToObject(wrong, "worker", db_text(row, 0));
        cJSON_AddStringToObject(wrong, "number", db_text(row, 1));
        cJSON_AddNumberToObject(wrong, "sigma", row_word(row, 2));
    }
    put_numbers(db, job, cJSON_AddArrayToObject(json, "numbers"));
    return true;
}

static bool is_known_prime(struct db *db, struct curve_name name, const mpz_t value) {
    char *text = number_text(value);
    bool prime =
        db_integer(db, sql_ecm_part_is_prime, DB_VALUES(NAMED(name), DB_TEXT("value", text)));
    free(text);
    return prime;
}

// Writes the save lines of the curves after `last`. Returns whether the number may have more.
static bool write_lines(struct db *db, const mpz_t number, uint64_t b1, struct curve_name *last,
                        FILE *file) {
    struct curve_record curve = {*last};
    struct curve_result result;
    curve_result_init(&result);
    mpz_t rest;
    mpz_init(rest);
    sqlite3_stmt *rows = rows_of_curves(db, *last);
    size_t count = 0;
    for (; count < CURVES_AT_ONCE && rows_next_curve(db, rows, &curve, &result); count++) {
        if (!result.has_x || mpz_sgn(result.factor) == 0)
            continue;
        mpz_tdiv_q(rest, number, result.factor);
        if (mpz_cmp(rest, number) == 0 || !is_known_prime(db, *last, rest))
            save_line_write(&(struct save_line){rest, b1, curve.name.sigma, result.x}, file);
    }
    sqlite3_reset(rows);
    mpz_clear(rest);
    curve_result_destroy(&result);
    *last = curve.name;
    return count == CURVES_AT_ONCE;
}

enum residues_state query_residues(struct db *db, struct curve_name *last, FILE *file) {
    sqlite3_stmt *row = db_query(db, sql_ecm_job_select, DB_VALUES(NAMED(*last)));
    if (!db_next(db, row))
        return db_integer(db, sql_job_select, DB_VALUES(NAMED(*last))) ? RESIDUES_OTHER_JOB
                                                                       : RESIDUES_UNKNOWN_JOB;
    bool kept = sqlite3_column_int(row, 1), searches = sqlite3_column_int(row, 2);
    sqlite3_reset(row);
    if (searches)
        return RESIDUES_SEARCH;
    if (!kept)
        return RESIDUES_GONE;

    row = db_query(db, sql_ecm_number_from, DB_VALUES(NAMED(*last)));
    if (!db_next(db, row))
        return RESIDUES_ENDED;
    if (row_word(row, 0) != last->number)
        *last = (struct curve_name){last->job, row_word(row, 0), 0};
    mpz_t number;
    mpz_init(number);
    row_number(db, row, 1, number);
    uint64_t b1 = (uint64_t)sqlite3_column_int64(row, 2);
    sqlite3_reset(row);
    if (!write_lines(db, number, b1, last, file))
        *last = (struct curve_name){last->job, last->number + 1, 0};
    mpz_clear(number);
    return RESIDUES_MORE;
}
