// What this folder's files share: naming a curve in a statement, and taking rows apart.
#pragma once

#include "db/db.h"
#include "db/ecm/records.h"

#define NAMED(name)                                                                                \
    DB_INT("job", (name).job), DB_INT("number", (name).number), DB_INT("sigma", (name).sigma)

static inline uint32_t row_word(sqlite3_stmt *row, int column) {
    return (uint32_t)sqlite3_column_int64(row, column);
}

// Unless it is above 1 and small enough for curves, it fails the connection and gives 3.
void row_number(struct db *db, sqlite3_stmt *row, int column, mpz_t number);

// A number's curves after the name's sigma, or its parts, in ascending order. Call the second
// function of each pair until it is false, or end early with sqlite3_reset(). The result may be
// NULL, and the part's value must be initialised.
sqlite3_stmt *rows_of_curves(struct db *db, struct curve_name name);
bool rows_next_curve(struct db *db, sqlite3_stmt *rows, struct curve_record *curve,
                     struct curve_result *result);
sqlite3_stmt *rows_of_parts(struct db *db, struct curve_name name);
bool rows_next_part(struct db *db, sqlite3_stmt *rows, struct number_part *part);
