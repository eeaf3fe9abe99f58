// A payment run: writing the file that the wallet pays, and then recording or cancelling it.
#include <stdlib.h>

#include "cli/commands/commands.h"
#include "cli/money.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "proto/batch_file.h"

enum { BATCH_FILE_MAX = 1 << 20 };

static const struct column batch_columns[] = {
    {"BATCH", "batch", CELL_NUMBER},       {"TIME", "time", CELL_TIME},
    {"CHAIN", "chain", CELL_TEXT},         {"STATE", "state", CELL_TEXT},
    {"ACCOUNTS", "accounts", CELL_NUMBER}, {"AMOUNT", "amount", CELL_AMOUNT},
    {"REFERENCE", "reference", CELL_TEXT}, {0},
};

bool list_batches(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    return print_list(options, "batches", latest_rows(options), batch_columns, error);
}

static uint128 units_of(const cJSON *object, const char *key) {
    uint128 units;
    return amount_parse(text_of(object, key), &units, &(struct error){""}) ? units : 0;
}

static bool write_file(const char *path, const cJSON *batch, const struct coin *coin,
                       struct error *error) {
    struct batch_file *file = allocate(sizeof *file);
    COPY_TEXT(file->stamp.text, text_of(batch, "stamp"));
    for (const cJSON *row = cJSON_GetArrayItem(json_find(batch, "lines"), 0);
         row && file->count < BATCH_LINES_MAX; row = row->next) {
        struct batch_line *line = &file->lines[file->count++];
        COPY_TEXT(line->account, text_of(row, "account"));
        COPY_TEXT(line->address, text_of(row, "address"));
        line->amount = units_of(row, "amount");
    }
    char *text = batch_file_print(file, coin);
    bool written = file_write_text(path, text, error);
    free(text);
    free(file);
    return written;
}

static bool cancel_by_id(const struct cli_options *options, const char *id, struct error *error) {
    return print_change(options, "POST", path_within("/v1/batches/", id, "/cancel").text,
                        cJSON_CreateObject(), batch_columns, error);
}

static uint128 amount_in(const cJSON *batch, const char *account) {
    const cJSON *line;
    cJSON_ArrayForEach (line, json_find(batch, "lines"))
        if (strcmp(text_of(line, "account"), account) == 0)
            return units_of(line, "amount");
    return 0;
}

static void add_left_out(cJSON *list, const cJSON *balance, const char *units, const char *reason) {
    cJSON *row = json_append_object(list);
    cJSON_AddStringToObject(row, "account", text_of(balance, "account"));
    cJSON_AddStringToObject(row, "amount", units);
    cJSON_AddStringToObject(row, "reason", reason);
}

static const char *why_left_out(const cJSON *balance, uint128 least) {
    if (*text_of(balance, "due") == '-')
        return "it has been paid more than it has earned";
    if (!*text_of(balance, "address") && !cJSON_IsTrue(json_find(balance, "worthless")))
        return "it has no address";
    return units_of(balance, "due") < least ? "that is under the threshold"
                                            : "this batch is full, so export another";
}

// Lists the amounts that this batch leaves out: those still due, and those reserved in another
// batch.
static bool add_left_outs(const struct cli_options *options, cJSON *batch, const struct coin *coin,
                          uint128 least, struct error *error) {
    struct path path = path_of("/v1/balances", NULL);
    path_add(&path, "chain", coin->chain);
    cJSON *balances = rest_list(options, &path, "balances", 0, error);
    cJSON *list = cJSON_AddArrayToObject(batch, "left_out");
    const cJSON *row;
    cJSON_ArrayForEach (row, json_find(balances, "balances")) {
        uint128 elsewhere = units_of(row, "reserved") - amount_in(batch, text_of(row, "account"));
        if (elsewhere)
            add_left_out(
                list, row, amount_text(elsewhere).text,
                "it is in an earlier batch, which has been neither recorded nor cancelled");
        if (strcmp(text_of(row, "due"), "0") != 0)
            add_left_out(list, row, text_of(row, "due"), why_left_out(row, least));
    }
    bool fetched = balances;
    cJSON_Delete(balances);
    return fetched;
}

static void print_export(const char *path, cJSON *batch, const struct coin *coin) {
    static const struct column columns[] = {{"ACCOUNT", "account", CELL_TEXT},
                                            {"AMOUNT", "amount", CELL_AMOUNT},
                                            {"ADDRESS", "address", CELL_TEXT},
                                            {0}};
    cJSON *lines = cJSON_GetObjectItemCaseSensitive(batch, "lines"), *row;
    cJSON_ArrayForEach (row, lines)
        show_in_coins(row, columns, coin, coin_text);
    char none[80];
    snprintf(none, sizeof none, "Nobody can be paid on %s, so no file is written.", coin->chain);
    table_print(lines, columns, none);
    cJSON_ArrayForEach (row, json_find(batch, "left_out"))
        printf("Left out: %s, %s: %s.\n", text_of(row, "account"),
               coin_text(coin, text_of(row, "amount")).text, text_of(row, "reason"));
    if (lines)
        printf("%s is batch %s, of %s. Pay it once, and then run:\n\n"
               "    adit payouts paid --batch %s --reference TRANSACTION\n",
               path, text_of(batch, "batch"), coin_text(coin, text_of(batch, "amount")).text, path);
}

// Writes the batch's file. If that fails the batch is cancelled, as it could never be paid and
// would keep its amounts reserved.
static bool deliver(const struct cli_options *options, cJSON *batch, const struct coin *coin,
                    uint128 least, struct error *error) {
    const char *id = text_of(batch, "batch");
    if (*id && !write_file(options->batch, batch, coin, error))
        return cancel_by_id(options, id, &(struct error){""})
                   ? false
                   : fail(error, "%s. Run `adit payouts cancel --id %s`", error->message, id);
    if (!add_left_outs(options, batch, coin, least, error))
        log_warning("cannot tell who is left out: %s", error->message);
    if (options->json)
        json_print_line(batch);
    else
        print_export(options->batch, batch, coin);
    return true;
}

bool export_batch(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    if (*options->account || options->csv)
        return fail(error, "--batch goes with neither --account nor --csv");
    struct pool_coins known;
    cJSON *body = cJSON_CreateObject(), *batch;
    if (!file_can_create(options->batch, error) || !fetch_coins(options, &known, error) ||
        !put_amount(body, "min", options, error)) {
        cJSON_Delete(body);
        return false;
    }
    const struct coin *coin = coin_of_row(&known, body);
    uint128 least = coin_least_payment(coin), asked = units_of(body, "min");
    if (!rest_post(options, "/v1/batches", body, &batch, error))
        return false;
    batch = batch ? batch : cJSON_CreateObject();
    bool delivered = deliver(options, batch, coin, asked > least ? asked : least, error);
    cJSON_Delete(batch);
    return delivered;
}

static void put_file(cJSON *body, const struct batch_file *file, const struct coin *coin) {
    cJSON_AddStringToObject(body, "chain", coin->chain);
    put_if_set(body, "stamp", file->stamp.text);
    cJSON *lines = cJSON_AddArrayToObject(body, "lines");
    for (const struct batch_line *line = file->lines; line < file->lines + file->count; line++) {
        cJSON *row = json_append_object(lines);
        put_if_set(row, "account", line->account);
        cJSON_AddStringToObject(row, "address", line->address);
        cJSON_AddStringToObject(row, "amount", amount_text(line->amount).text);
    }
}

// Adds the contents of the --batch file to the body, which it takes, and posts that.
static bool post_file(const struct cli_options *options, const char *route, cJSON *body,
                      struct error *error) {
    char *text = allocate(BATCH_FILE_MAX);
    struct batch_file *file = allocate(sizeof *file);
    struct pool_coins known;
    const struct coin *coin = NULL;
    if (file_read_text(options->batch, text, BATCH_FILE_MAX, error) &&
        fetch_coins(options, &known, error) &&
        !(coin = batch_file_parse(text, known.all, file, error)))
        error_set(error, "%s is not a batch file: %s", options->batch, error->message);
    if (coin)
        put_file(body, file, coin);
    else
        cJSON_Delete(body);
    free(file);
    free(text);
    return coin && print_change(options, "POST", route, body, batch_columns, error);
}

bool record_batch(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    if (invocation->operand || *options->amount || *options->address)
        return fail(error, "a batch file has its own accounts, amounts and addresses");
    return post_file(options, "/v1/batches/paid", describe_payment(options), error);
}

bool cancel_batch(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    if (!*options->batch == !*options->id)
        return fail(error, "give --batch FILE, or if the file is lost, --id BATCH");
    return *options->id ? cancel_by_id(options, options->id, error)
                        : post_file(options, "/v1/batches/cancel", cJSON_CreateObject(), error);
}
