// The commands that list the ledger, and change it one entry at a time.
#include "cli/commands/commands.h"
#include "cli/money.h"

// Adds the options' amount to the body under `key`, and sends the body, which it takes.
static bool change_by_amount(const struct cli_options *options, const char *method,
                             const char *path, cJSON *body, const char *key,
                             const struct column *columns, struct error *error) {
    if (put_amount(body, key, options, error))
        return print_change(options, method, path, body, columns, error);
    cJSON_Delete(body);
    return false;
}

static const struct column block_columns[] = {
    {"BLOCK", "block", CELL_TEXT}, {"HEIGHT", "height", CELL_NUMBER},
    {"STATE", "state", CELL_TEXT}, {"REWARD", "reward", CELL_AMOUNT},
    {"HELD", "held", CELL_TEXT},   {0},
};

bool correct_reward(const struct invocation *invocation, struct error *error) {
    return change_by_amount(invocation->options, "PATCH",
                            path_of("/v1/blocks/", invocation->operand).text, cJSON_CreateObject(),
                            "reward", block_columns, error);
}

bool release_block(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *body = cJSON_CreateObject();
    put_if_set(body, "account", options->account);
    return print_change(options, "POST",
                        path_within("/v1/blocks/", invocation->operand, "/release").text, body,
                        block_columns, error);
}

bool list_payouts(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},
        {"CHAIN", "chain", CELL_TEXT},
        {"BLOCK", "block", CELL_NUMBER},
        {"HEIGHT", "height", CELL_NUMBER},
        {"SCHEME", "scheme", CELL_TEXT},
        {"REWARD", "reward", CELL_AMOUNT},
        {"SOURCE", "reward_source", CELL_TEXT},
        {"ACCOUNT", "account", CELL_TEXT},
        {"AMOUNT", "amount", CELL_AMOUNT},
        {"STATE", "state", CELL_TEXT},
        {"PARTIAL", "partial", CELL_TEXT},
        {"ROOT", "root", CELL_HEX_HEAD},
        {0},
    };
    const struct cli_options *options = invocation->options;
    // JSON has no default limit, as a script that pays from it must see every part.
    return print_list(options, "payouts", options->json ? options->limit : latest_rows(options),
                      columns, error);
}

static const struct column payment_columns[] = {
    {"TIME", "time", CELL_TIME},
    {"PAYMENT", "payment", CELL_NUMBER},
    {"ACCOUNT", "account", CELL_TEXT},
    {"CHAIN", "chain", CELL_TEXT},
    {"AMOUNT", "amount", CELL_AMOUNT},
    {"STATE", "state", CELL_TEXT},
    {"REFERENCE", "reference", CELL_TEXT},
    {"ADDRESS", "address", CELL_TEXT},
    {0},
};

bool list_payments(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    return print_list(options, "payments", latest_rows(options), payment_columns, error);
}

bool mark_paid(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    if (*options->batch)
        return record_batch(invocation, error);
    if (!invocation->operand || !*options->amount)
        return fail(error, "give --batch FILE, or an ACCOUNT and --amount");
    cJSON *body = describe_payment(options);
    cJSON_AddStringToObject(body, "account", invocation->operand);
    put_if_set(body, "address", options->address);
    return change_by_amount(options, "POST", "/v1/payments", body, "amount", payment_columns,
                            error);
}

bool book_cost(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    return change_by_amount(options, "POST", "/v1/costs", describe_payment(options), "amount",
                            payment_columns, error);
}

bool void_payment(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "reason", options->reason);
    return print_change(options, "POST",
                        path_within("/v1/payments/", invocation->operand, "/void").text, body,
                        payment_columns, error);
}

static const struct column entry_columns[] = {
    {"TIME", "time", CELL_TIME},
    {"ACCOUNT", "account", CELL_TEXT},
    {"CHAIN", "chain", CELL_TEXT},
    {"KIND", "kind", CELL_TEXT},
    {"AMOUNT", "amount", CELL_AMOUNT},
    {"BLOCK", "block", CELL_NUMBER},
    {"PAYMENT", "payment", CELL_NUMBER},
    {"REASON", "reason", CELL_TEXT},
    {0},
};

bool adjust_account(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "account", invocation->operand);
    cJSON_AddStringToObject(body, "reason", options->reason);
    put_if_set(body, "time", options->time);
    return change_by_amount(options, "POST", "/v1/adjustments", body, "amount", entry_columns,
                            error);
}

bool list_entries(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    return print_list(options, "entries", latest_rows(options), entry_columns, error);
}

bool confirm_ledger(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *body = cJSON_CreateObject(), *reply;
    cJSON_AddBoolToObject(body, "take_over", options->take_over);
    bool confirmed = rest_post(options, "/v1/ledger/confirm", body, &reply, error);
    cJSON_Delete(reply);
    if (confirmed)
        puts(options->json        ? "{}"
             : options->take_over ? "This server mines again. Make its books true, and then run "
                                    "`adit ledger confirm`."
                                  : "The books are confirmed, and payments can be made.");
    return confirmed;
}
