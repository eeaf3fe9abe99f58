#include "db/functions.h"

#include "common/clock.h"
#include "proto/amount.h"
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

// SQLite aligns an aggregate's memory to only 8 bytes.
typedef uint128 loose_sum __attribute__((aligned(8)));

static void add_amount(sqlite3_context *context, int count, sqlite3_value **values) {
    loose_sum *sum = sqlite3_aggregate_context(context, sizeof *sum);
    const char *text = (const char *)sqlite3_value_text(values[0]);
    uint128 amount;
    if (sum && text && amount_parse(text, &amount, &(struct error){""}) && amount <= ~*sum)
        *sum += amount;
    else
        sqlite3_result_error(context, "the amounts do not add up within 128 bits", -1);
}

static void finish_sum(sqlite3_context *context) {
    const loose_sum *sum = sqlite3_aggregate_context(context, 0);
    sqlite3_result_text(context, amount_text(sum ? *sum : 0).text, -1, SQLITE_TRANSIENT);
}

void db_add_functions(sqlite3 *handle) {
    sqlite3_create_function(handle, "time_text", 1, SQLITE_UTF8, NULL, call_time_text, NULL, NULL);
    sqlite3_create_function(handle, "job_text", 1, SQLITE_UTF8, NULL, call_job_text, NULL, NULL);
    sqlite3_create_function(handle, "amount_sum", 1, SQLITE_UTF8, NULL, NULL, add_amount,
                            finish_sum);
}
