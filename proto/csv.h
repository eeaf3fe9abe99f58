// The lists that a payment run needs, as CSV (RFC 4180) that is safe to open in a spreadsheet.
#pragma once

#include "proto/json.h"

// The columns of each, ending with NULL.
extern const char *const csv_payout_fields[], *const csv_balance_fields[];

// A line of field names, and then a line for each object in `rows`. For the caller to free.
MUST_USE char *csv_print(const cJSON *rows, const char *const *fields);
