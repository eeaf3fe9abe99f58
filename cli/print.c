#include "cli/print.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/money.h"
#include "common/memory.h"
#include "proto/csv.h"

struct path filtered_path(const struct cli_options *options, const char *name) {
    struct path path = path_of("/v1/", name);
    path_add(&path, "algo", options->algo);
    path_add(&path, "window", options->window);
    path_add(&path, "worker", options->worker);
    path_add(&path, "host", options->host);
    path_add(&path, "account", options->account);
    path_add(&path, "from", options->from);
    path_add(&path, "to", options->to);
    path_add(&path, "job", options->job);
    path_add(&path, "state", options->state);
    path_add(&path, "kind", options->kind);
    path_add(&path, "chain", options->chain);
    path_add(&path, "block", options->block);
    return path;
}

// Prints a page at a time, as a month of shares may not fit in memory.
static bool print_csv(const struct cli_options *options, const char *name, uint64_t limit,
                      struct error *error) {
    char cursor[WORKER_NAME_MAX] = "";
    for (uint64_t room = limit ? limit : UINT64_MAX; room > 0; room -= MIN(room, PAGE_ROWS)) {
        struct path path = filtered_path(options, name);
        path_add(&path, "cursor", cursor);
        cJSON *page = rest_list(options, &path, name, MIN(room, PAGE_ROWS), error);
        if (!page)
            return false;
        char *text = csv_print(page, name);
        fputs(*cursor ? strchr(text, '\n') + 1 : text, stdout);
        free(text);
        COPY_TEXT(cursor, text_of(page, "next"));
        cJSON_Delete(page);
        if (!*cursor || ferror(stdout))
            break;
    }
    return true;
}

// Fetches the pool's coins, if the output is a table with amounts.
static bool prepare_coins(const struct cli_options *options, const struct column *columns,
                          struct pool_coins *known, struct error *error) {
    *known = (struct pool_coins){0};
    while (columns->title && columns->format != CELL_AMOUNT)
        columns++;
    return !columns->title || options->json || fetch_coins(options, known, error);
}

bool print_noted_list(const struct cli_options *options, const char *name, uint64_t limit,
                      const struct column *columns, note_printer *print_notes,
                      struct error *error) {
    if (options->csv && options->json)
        return fail(error, "give --csv or --json, and not both");
    if (options->csv)
        return print_csv(options, name, limit, error);
    struct path path = filtered_path(options, name);
    struct pool_coins known;
    cJSON *list = prepare_coins(options, columns, &known, error)
                      ? rest_list(options, &path, name, limit, error)
                      : NULL;
    if (!list)
        return false;
    cJSON *rows = cJSON_GetObjectItemCaseSensitive(list, name), *row;
    if (options->json) {
        json_print_line(list);
    } else {
        char none[32];
        snprintf(none, sizeof none, "No %s.", name);
        cJSON_ArrayForEach (row, rows)
            show_in_coins(row, columns, coin_of_row(&known, row), coin_text);
        table_print(rows, columns, none);
        cJSON_ArrayForEach (row, rows)
            if (print_notes)
                print_notes(options, row);
    }
    cJSON_Delete(list);
    return true;
}

bool print_list(const struct cli_options *options, const char *name, uint64_t limit,
                const struct column *columns, struct error *error) {
    return print_noted_list(options, name, limit, columns, NULL, error);
}

bool print_change(const struct cli_options *options, const char *method, const char *path,
                  cJSON *body, const struct column *columns, struct error *error) {
    struct pool_coins known;
    if (!prepare_coins(options, columns, &known, error)) {
        cJSON_Delete(body);
        return false;
    }
    cJSON *row = rest_call(options, method, path, body, error);
    if (!row)
        return false;
    if (options->json) {
        json_print_line(row);
    } else {
        show_in_coins(row, columns, coin_of_row(&known, row), coin_text);
        table_print_fields(stdout, row, columns);
    }
    cJSON_Delete(row);
    return true;
}
