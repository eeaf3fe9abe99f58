// The SQL functions that Adit adds: time_text(), job_text() and the aggregate amount_sum().
#pragma once

#include <sqlite3.h>

void db_add_functions(sqlite3 *handle);
