// The API's lists as CSV (RFC 4180) that is safe to open in a spreadsheet.
#pragma once

#include "proto/json.h"

// Prints the reply's list of this name: a header, and then a line for each row. A nested field is
// named like "shares.accepted". The caller frees the text.
MUST_USE char *csv_print(const cJSON *reply, const char *list);

// The same for these fields of any rows. The list of fields ends with NULL.
MUST_USE char *csv_print_fields(const cJSON *rows, const char *const *fields);
