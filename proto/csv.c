#include "proto/csv.h"

#include <stdio_ext.h>
#include <string.h>

#include "common/memory.h"

const char *const csv_payout_fields[] = {
    "time",    "chain",   "worthless", "block",  "height", "scheme", "reward",    "reward_source",
    "account", "address", "work",      "amount", "state",  "paid",   "reference", NULL,
};

const char *const csv_balance_fields[] = {
    "account", "chain", "worthless", "address", "due", "paid", NULL,
};

// A spreadsheet runs a cell that begins with one of these, quoted or not, unless an apostrophe
// leads. One that expects semicolons begins a cell after each.
static bool begins_formula(const char *text) {
    text += strspn(text, " \"");
    return *text && strchr("=+-@\t\r", *text);
}

static void print_text(FILE *out, const char *text) {
    const char *quote = strpbrk(text, "\",;\t\r\n") ? "\"" : "";
    fputs(quote, out);
    for (const char *next = text; *next; next++) {
        if ((next == text || next[-1] == ';') && begins_formula(next))
            fputc('\'', out);
        if (*next == '"')
            fputc('"', out);
        fputc(*next, out);
    }
    fputs(quote, out);
}

static void print_cell(FILE *out, const cJSON *cell) {
    if (cJSON_IsString(cell))
        print_text(out, cell->valuestring);
    else if (cJSON_IsBool(cell))
        fputs(cJSON_IsTrue(cell) ? "true" : "false", out);
    else if (cJSON_IsNumber(cell))
        fprintf(out, "%.17g", cell->valuedouble);
}

// With no row, prints the names.
static void print_line(FILE *out, const cJSON *row, const char *const *fields) {
    for (; *fields; fields++) {
        if (row)
            print_cell(out, cJSON_GetObjectItemCaseSensitive(row, *fields));
        else
            fputs(*fields, out);
        fputs(fields[1] ? "," : "\r\n", out);
    }
}

char *csv_print(const cJSON *rows, const char *const *fields) {
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    require(out, "out of memory");
    __fsetlocking(out, FSETLOCKING_BYCALLER);
    print_line(out, NULL, fields);
    const cJSON *row;
    cJSON_ArrayForEach (row, rows)
        print_line(out, row, fields);
    require(fclose(out) == 0, "out of memory");
    return text;
}
