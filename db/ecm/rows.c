#include "db/ecm/rows.h"

#include "db/sql.h"

void row_number(struct db *db, sqlite3_stmt *row, int column, mpz_t number) {
    if (mpz_set_str(number, db_text(row, column), 10) == 0 && mpz_cmp_ui(number, 1) > 0 &&
        mpz_sizeinbase(number, 2) <= NUMBER_BITS_MAX)
        return;
    db_fail(db, "a stored %s is no number to factor", sqlite3_column_name(row, column));
    mpz_set_ui(number, 3);
}

static void read_bytes(sqlite3_stmt *row, int column, mpz_t number) {
    const void *bytes = sqlite3_column_blob(row, column);
    mpz_import(number, (size_t)sqlite3_column_bytes(row, column), 1, 1, 0, 0, bytes);
}

sqlite3_stmt *rows_of_curves(struct db *db, struct curve_name name) {
    return db_query(db, sql_ecm_curves_select, DB_VALUES(NAMED(name)));
}

bool rows_next_curve(struct db *db, sqlite3_stmt *rows, struct curve_record *curve,
                     struct curve_result *result) {
    if (!db_next(db, rows))
        return false;
    curve->name.sigma = row_word(rows, 0);
    curve->author = (struct result_digest){row_word(rows, 1), row_word(rows, 2)};
    curve->checked = row_word(rows, 3);
    curve->whole = row_word(rows, 4);
    if (result) {
        result->has_x = sqlite3_column_type(rows, 6) != SQLITE_NULL;
        read_bytes(rows, 5, result->factor);
        read_bytes(rows, 6, result->x);
        if (sqlite3_column_type(rows, 7) == SQLITE_NULL)
            mpz_set_ui(result->factor2, 1);
        else
            read_bytes(rows, 7, result->factor2);
    }
    return true;
}

sqlite3_stmt *rows_of_parts(struct db *db, struct curve_name name) {
    return db_query(db, sql_ecm_parts_select, DB_VALUES(NAMED(name)));
}

bool rows_next_part(struct db *db, sqlite3_stmt *rows, struct number_part *part) {
    if (!db_next(db, rows))
        return false;
    row_number(db, rows, 0, part->value);
    part->power = row_word(rows, 1);
    part->done_digits = row_word(rows, 3);
    part->primality = sqlite3_column_type(rows, 2) == SQLITE_NULL ? PRIMALITY_UNTESTED
                      : row_word(rows, 2)                         ? PRIMALITY_PRIME
                                                                  : PRIMALITY_COMPOSITE;
    return true;
}
