// JSON as people read it: aligned tables and lists of fields.
#pragma once

#include <cjson/cJSON.h>
#include <stdio.h>

enum cell_format {
    CELL_TEXT,
    CELL_STATE,   // Coloured by its word.
    CELL_TROUBLE, // Coloured whatever it says.
    CELL_NUMBER,
    CELL_AMOUNT, // Base units of the row's chain, until show_in_coins() has been over them.
    CELL_HASHRATE,
    CELL_INTERVAL, // Of hashrates.
    CELL_PERCENT,
    CELL_TIME,
    CELL_HEX_HEAD, // The start of a hash,
    CELL_HEX_TAIL, // and the end of a nonce, are what tell them apart.
};

// Lists of columns end with one that has no title.
struct column {
    const char *title;
    const char *field; // A key, or "key.key".
    enum cell_format format;
};

void table_print(const cJSON *rows, const struct column *columns, const char *when_empty);

// One field a line, on its way to standard output. Those that are missing or null are left out.
void table_print_fields(FILE *out, const cJSON *object, const struct column *columns);
