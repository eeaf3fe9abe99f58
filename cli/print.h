// Fetching a list or sending a change, and printing the answer as a table, as JSON or as CSV.
#pragma once

#include "cli/rest.h"
#include "cli/table.h"

// How many rows a list shows unless --limit is given. CSV has no limit, which is given as 0.
enum { LATEST_ROWS = 20 };

static inline uint64_t latest_rows(const struct cli_options *options) {
    return options->limit || options->csv ? options->limit : LATEST_ROWS;
}

// The path /v1/NAME, with the filters in the options as its query.
struct path filtered_path(const struct cli_options *options, const char *name);

// Fetches the list /v1/NAME, and prints it as a table, as JSON or as CSV.
MUST_USE bool print_list(const struct cli_options *options, const char *name, uint64_t limit,
                         const struct column *columns, struct error *error);

typedef void note_printer(const struct cli_options *options, const cJSON *row);

// The same, but after a table it calls `print_notes` for each row.
MUST_USE bool print_noted_list(const struct cli_options *options, const char *name, uint64_t limit,
                               const struct column *columns, note_printer *print_notes,
                               struct error *error);

// Sends a request, whose body it takes. Prints the answer as JSON or as a list of fields.
MUST_USE bool print_change(const struct cli_options *options, const char *method, const char *path,
                           cJSON *body, const struct column *columns, struct error *error);
