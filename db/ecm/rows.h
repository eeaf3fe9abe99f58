// Shared by this folder's files: binding a curve's name, and reading rows.
#pragma once

#include "db/db.h"
#include "db/ecm/records.h"

#define NAMED(name)                                                                                \
    DB_INT("job", (name).job), DB_INT("number", (name).number), DB_INT("sigma", (name).sigma)

static inline uint32_t row_word(sqlite3_stmt *row, int column) {
    return (uint32_t)sqlite3_column_int64(row, column);
}

static inline struct ecm_bounds row_bounds(sqlite3_stmt *row, int b1_column, int b2_column) {
    return (struct ecm_bounds){(uint64_t)sqlite3_column_int64(row, b1_column),
                               (uint64_t)sqlite3_column_int64(row, b2_column)};
}

// Reads a decimal number. If it is below 2 or too large for curves, fails the connection and gives
// 3, with which the caller can safely go on.
void row_number(struct db *db, sqlite3_stmt *row, int column, mpz_t number);

// These list a number's curves after the name's sigma, or its parts, in ascending order. Call the
// second function of each pair until it returns false, or end early with sqlite3_reset(). `result`
// may be NULL. `part->value` must be initialised.
sqlite3_stmt *rows_of_curves(struct db *db, struct curve_name name);
bool rows_next_curve(struct db *db, sqlite3_stmt *rows, struct curve_record *curve,
                     struct curve_result *result);
sqlite3_stmt *rows_of_parts(struct db *db, struct curve_name name);
bool rows_next_part(struct db *db, sqlite3_stmt *rows, struct number_part *part);
