// The SQL functions that Adit adds: time_text(), job_text(), has_headers(), amount_add(),
// amount_sub(), and the aggregates amount_sum() and cancels(), which is whether its numbers add up
// to nothing but for rounding.
#pragma once

#include <sqlite3.h>

void db_add_functions(sqlite3 *handle);
