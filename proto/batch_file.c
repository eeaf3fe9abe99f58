#include "proto/batch_file.h"

#include <stdlib.h>

#include "common/memory.h"

static int by_address(const void *first, const void *second) {
    return strcmp(((const struct batch_line *)first)->address,
                  ((const struct batch_line *)second)->address);
}

// Returns a copy with one line for each address, as sendmany requires. The caller frees it.
static struct batch_file *merge(const struct batch_file *file) {
    struct batch_file *merged = memcpy(allocate(sizeof *file), file, sizeof *file);
    qsort(merged->lines, file->count, sizeof *merged->lines, by_address);
    merged->count = 0;
    for (const struct batch_line *line = merged->lines; line < merged->lines + file->count;
         line++) {
        if (merged->count > 0 && by_address(line, &merged->lines[merged->count - 1]) == 0)
            merged->lines[merged->count - 1].amount += line->amount;
        else
            merged->lines[merged->count++] = *line;
    }
    return merged;
}

char *batch_file_summary(const struct batch_file *file) {
    struct batch_file *merged = merge(file);
    struct text_buffer buffer;
    FILE *out = text_buffer_open(&buffer);
    for (size_t i = 0; i < merged->count; i++)
        fprintf(out, "%s%s %s", i ? "," : "", merged->lines[i].address,
                amount_text(merged->lines[i].amount).text);
    free(merged);
    return text_buffer_close(&buffer);
}

// Names, addresses and stamps are letters, digits, '-' and '_', so nothing here needs escaping.

// `quantus batch send` ignores the keys that it does not know.
static void print_quantus(FILE *out, const struct batch_file *file) {
    for (size_t i = 0; i < file->count; i++)
        fprintf(
            out,
            "%s\n  {\"to\": \"%s\", \"amount\": \"%s\", \"account\": \"%s\", \"stamp\": \"%s\"}",
            i ? "," : "[", file->lines[i].address, amount_text(file->lines[i].amount).text,
            file->lines[i].account, file->stamp.text);
    fputs("\n]\n", out);
}

static void print_sendmany(FILE *out, const struct batch_file *file, const struct coin *coin) {
    struct batch_file *merged = merge(file);
    for (size_t i = 0; i < merged->count; i++)
        fprintf(out, "%s\n  \"%s\": %s", i ? "," : "{", merged->lines[i].address,
                coin_number(coin, amount_text(merged->lines[i].amount).text).text);
    fputs("\n}\n", out);
    free(merged);
}

static const char *const csv_columns[] = {"address", "amount", "coins", "account",
                                          "chain",   "stamp",  NULL};
enum { CSV_ADDRESS, CSV_AMOUNT, CSV_COINS, CSV_ACCOUNT, CSV_CHAIN, CSV_STAMP, CSV_COLUMNS };

static void print_csv(FILE *out, const struct batch_file *file, const struct coin *coin) {
    for (const char *const *name = csv_columns; *name; name++)
        fprintf(out, "%s%s", *name, name[1] ? "," : "\r\n");
    for (const struct batch_line *line = file->lines; line < file->lines + file->count; line++) {
        struct short_text units = amount_text(line->amount);
        fprintf(out, "%s,%s,%s,%s,%s,%s\r\n", line->address, units.text,
                coin_number(coin, units.text).text, line->account, coin->chain, file->stamp.text);
    }
}

char *batch_file_print(const struct batch_file *file, const struct coin *coin) {
    struct text_buffer buffer;
    FILE *out = text_buffer_open(&buffer);
    if (coin->format == WALLET_QUANTUS)
        print_quantus(out, file);
    else if (coin->format == WALLET_SENDMANY)
        print_sendmany(out, file, coin);
    else
        print_csv(out, file, coin);
    return text_buffer_close(&buffer);
}

// All lines must have one stamp. Otherwise two batches joined into one file would look like an
// edited copy of the first.
static bool add_line(struct batch_file *file, const char *account, const char *address,
                     uint128 amount, const char *stamp, struct error *error) {
    if (file->count == BATCH_LINES_MAX)
        return fail(error, "it has more than %d payments", BATCH_LINES_MAX);
    if (file->count > 0 && strcmp(stamp, file->stamp.text) != 0)
        return fail(error, "its payments have different stamps, so they are not of one batch");
    struct batch_line *line = &file->lines[file->count++];
    line->amount = amount;
    return (COPY_TEXT(line->account, account) < ACCOUNT_NAME_MAX &&
            COPY_TEXT(line->address, address) < ADDRESS_MAX &&
            COPY_TEXT(file->stamp.text, stamp) < STAMP_TEXT_SIZE) ||
           fail(error, "payment %zu has a field that is too long", file->count);
}

static const char *text_in(const cJSON *object, const char *key) {
    const char *text = cJSON_GetStringValue(json_find(object, key));
    return text ? text : "";
}

static bool parse_quantus(const cJSON *list, struct batch_file *file, struct error *error) {
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        uint128 amount;
        if (!amount_parse(text_in(item, "amount"), &amount, error))
            return fail(error, "the amount of payment %zu %s", file->count + 1, error->message);
        if (!add_line(file, text_in(item, "account"), text_in(item, "to"), amount,
                      text_in(item, "stamp"), error))
            return false;
    }
    return true;
}

// The amounts are read from the text, as a double would round them.
static bool parse_sendmany(const char *text, const cJSON *object, const struct coin *coin,
                           struct batch_file *file, struct error *error) {
    const cJSON *item;
    cJSON_ArrayForEach (item, object) {
        size_t size = 0;
        const char *raw = json_find_raw(text, item->string, &size);
        char number[64];
        snprintf(number, sizeof number, "%.*s", (int)size, raw ? raw : "");
        uint128 amount;
        if (!coin_number_parse(coin, number, &amount, error))
            return fail(error, "the amount of payment %zu %s", file->count + 1, error->message);
        if (!add_line(file, "", item->string, amount, "", error))
            return false;
    }
    return true;
}

// No cell of a batch contains a separator or a quote, so any that a spreadsheet has used will do.
static char *next_cell(char **line) {
    char *cell = strsep(line, ",;\t");
    cell = cell ? cell + strspn(cell, " \"") : NULL;
    if (cell)
        cell[strcspn(cell, " \"")] = '\0';
    return cell;
}

// Finds the place of each column. Returns false if this line is not the header.
static bool read_names(char *line, int places[CSV_COLUMNS]) {
    unsigned column, found = 0;
    char *cell;
    for (int place = 0; (cell = next_cell(&line)); place++) {
        if (choice_parse(cell, csv_columns, &column, &(struct error){""})) {
            places[column] = place;
            found |= 1U << column;
        }
    }
    return found == (1U << CSV_COLUMNS) - 1;
}

static bool read_row(char *line, const int places[CSV_COLUMNS], struct batch_file *file,
                     const struct coin **coin, struct error *error) {
    const char *cells[CSV_COLUMNS] = {"", "", "", "", "", ""}, *cell;
    for (int place = 0; (cell = next_cell(&line)); place++)
        for (int column = 0; column < CSV_COLUMNS; column++)
            cells[column] = places[column] == place ? cell : cells[column];
    uint128 amount;
    if (!amount_parse(cells[CSV_AMOUNT], &amount, error) || !(*coin = coin_of(cells[CSV_CHAIN])))
        return fail(error,
                    "payment %zu has no whole amount or no chain. Has a spreadsheet rewritten its "
                    "numbers? Use the file as it was written",
                    file->count + 1);
    return add_line(file, cells[CSV_ACCOUNT], cells[CSV_ADDRESS], amount, cells[CSV_STAMP], error);
}

static bool parse_csv(char *text, struct batch_file *file, const struct coin **coin,
                      struct error *error) {
    int places[CSV_COLUMNS];
    bool named = false;
    for (char *line; (line = strsep(&text, "\r\n"));) {
        if (!named)
            named = read_names(line, places);
        else if (line[strspn(line, " \",;\t")] && !read_row(line, places, file, coin, error))
            return false;
    }
    return named || fail(error, "it is neither JSON nor a CSV with the columns of a batch");
}

static const struct coin *coin_with(enum wallet_format format) {
    const struct coin *coin = coins;
    while (coin->format != format)
        coin++;
    return coin;
}

const struct coin *batch_file_parse(char *text, const struct coin known[COINS],
                                    struct batch_file *file, struct error *error) {
    *file = (struct batch_file){0};
    text = text_trim(text);
    const struct coin *coin = coin_with(*text == '[' ? WALLET_QUANTUS : WALLET_SENDMANY);
    cJSON *json = cJSON_ParseWithOpts(text, NULL, true);
    bool read = *text != '[' && *text != '{' ? parse_csv(text, file, &coin, error)
                : !json                      ? fail(error, "its JSON is malformed, or cut short")
                : *text == '['               ? parse_quantus(json, file, error)
                               : parse_sendmany(text, json, &known[coin - coins], file, error);
    cJSON_Delete(json);
    return read && (file->count > 0 || fail(error, "it has no payments")) ? &known[coin - coins]
                                                                          : NULL;
}
