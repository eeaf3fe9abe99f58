#include "db/functions.h"

#include <gmp.h>
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "proto/names.h"

// The SQL function for a C function from an integer to text.
static void call_to_text(sqlite3_context *context, sqlite3_value *value,
                         struct short_text (*to_text)(int64_t)) {
    if (sqlite3_value_type(value) != SQLITE_NULL)
        sqlite3_result_text(context, to_text(sqlite3_value_int64(value)).text, -1,
                            SQLITE_TRANSIENT);
}

static void call_time_text(sqlite3_context *context, int count, sqlite3_value **values) {
    call_to_text(context, values[0], time_text);
}

static void call_job_text(sqlite3_context *context, int count, sqlite3_value **values) {
    call_to_text(context, values[0], job_id_text);
}

// Whether the algorithm of this name hashes whole block headers.
static void call_has_headers(sqlite3_context *context, int count, sqlite3_value **values) {
    const char *name = (const char *)sqlite3_value_text(values[0]);
    const struct algo *algo;
    sqlite3_result_int(context,
                       name && algo_parse(name, &algo, &(struct error){""}) && algo->nonce_field);
}

// SQLite zeroes an aggregate's memory.
struct sum {
    bool begun;
    mpz_t value;
};

static void add_amount(sqlite3_context *context, int count, sqlite3_value **values) {
    struct sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    const char *text = (const char *)sqlite3_value_text(values[0]);
    require(sum, "out of memory");
    if (!sum->begun)
        mpz_init(sum->value);
    sum->begun = true;
    mpz_t amount;
    if (mpz_init_set_str(amount, text ? text : "", 10) == 0)
        mpz_add(sum->value, sum->value, amount);
    else
        sqlite3_result_error(context, "a stored amount is no number", -1);
    mpz_clear(amount);
}

static void finish_sum(sqlite3_context *context) {
    struct sum *sum = sqlite3_aggregate_context(context, 0);
    if (!sum) {
        sqlite3_result_text(context, "0", -1, SQLITE_STATIC);
        return;
    }
    sqlite3_result_text(context, mpz_get_str(NULL, 10, sum->value), -1, free);
    mpz_clear(sum->value);
}

struct balance {
    double sum, size;
};

static void add_to_balance(sqlite3_context *context, int count, sqlite3_value **values) {
    struct balance *balance = sqlite3_aggregate_context(context, sizeof *balance);
    require(balance, "out of memory");
    balance->sum += sqlite3_value_double(values[0]);
    balance->size += fabs(sqlite3_value_double(values[0]));
}

static void finish_balance(sqlite3_context *context) {
    const struct balance *balance = sqlite3_aggregate_context(context, 0);
    sqlite3_result_int(context, !balance || fabs(balance->sum) <= 1e-11 * balance->size);
}

void db_add_functions(sqlite3 *handle) {
    sqlite3_create_function(handle, "time_text", 1, SQLITE_UTF8, NULL, call_time_text, NULL, NULL);
    sqlite3_create_function(handle, "job_text", 1, SQLITE_UTF8, NULL, call_job_text, NULL, NULL);
    sqlite3_create_function(handle, "has_headers", 1, SQLITE_UTF8, NULL, call_has_headers, NULL,
                            NULL);
    sqlite3_create_function(handle, "amount_sum", 1, SQLITE_UTF8, NULL, NULL, add_amount,
                            finish_sum);
    sqlite3_create_function(handle, "cancels", 1, SQLITE_UTF8, NULL, NULL, add_to_balance,
                            finish_balance);
}
