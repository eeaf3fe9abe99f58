// The commands for accounts, their tokens, and what they are owed.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server/ctl/commands.h"
#include "server/ctl/invitation.h"

// Takes the body. Prints the answer as JSON or as a table of one row.
static bool change(const struct options *options, const char *method, const char *path, cJSON *body,
                   const struct column *columns, struct error *error) {
    cJSON *row = session_call(options, method, path, body, error);
    if (!row)
        return false;
    if (options->json)
        json_print_line(row);
    else
        table_print_fields(stdout, row, columns);
    cJSON_Delete(row);
    return true;
}

static cJSON *describe_account(const struct options *options, const char *account) {
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "account", account);
    put_if_set(body, "chain", options->chain);
    put_if_set(body, "address", options->address);
    return body;
}

static const struct column account_columns[] = {{"ACCOUNT", "account", CELL_TEXT},
                                                {"CHAIN", "chain", CELL_TEXT},
                                                {"ADDRESS", "address", CELL_TEXT},
                                                {0}};

bool list_accounts(const struct invocation *invocation, struct error *error) {
    return print_list(invocation->options, "accounts", 0, account_columns, error);
}

bool set_account(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    return change(options, "POST", "/v1/accounts", describe_account(options, invocation->operand),
                  account_columns, error);
}

// The token is repeated only on a terminal, as standard error may be a log.
static void print_invitation(const struct options *options, const char *token) {
    bool seen = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    char *command = invitation_command(options, seen ? token : NULL);
    fflush(stdout);
    fprintf(stderr, "\nOn a host with the adit-worker package, run this%s:\n\n    %s\n\n",
            seen ? "" : " and give it the token", command);
    invitation_print_advice(options, stderr);
    free(command);
}

// Standard output has the token and nothing else, so that it can go straight into a file.
bool create_token(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    cJSON *body = describe_account(options, *options->account ? options->account : "default");
    put_if_set(body, "role", options->role);
    cJSON *made = session_call(options, "POST", "/v1/tokens", body, error);
    if (!made)
        return false;
    const char *token = text_of(made, "token");
    bool for_workers = strcmp(text_of(made, "role"), "worker") == 0;
    if (options->json) {
        char *command = for_workers ? invitation_command(options, token) : NULL;
        put_if_set(made, "join", command ? command : "");
        free(command);
        json_print_line(made);
    } else {
        fprintf(stderr, "Token %s, for the account %s, in the role %s. It cannot be shown again.\n",
                text_of(made, "id"), text_of(made, "account"), text_of(made, "role"));
        puts(token);
        if (for_workers)
            print_invitation(options, token);
    }
    cJSON_Delete(made);
    return true;
}

static const struct column token_columns[] = {
    {"ID", "id", CELL_NUMBER},         {"ACCOUNT", "account", CELL_TEXT},
    {"CREATED", "created", CELL_TIME}, {"REVOKED", "revoked", CELL_TIME},
    {"ROLE", "role", CELL_TEXT},       {0},
};

bool list_tokens(const struct invocation *invocation, struct error *error) {
    return print_list(invocation->options, "tokens", 0, token_columns, error);
}

bool revoke_token(const struct invocation *invocation, struct error *error) {
    return change(invocation->options, "DELETE", path_of("/v1/tokens/", invocation->operand).text,
                  NULL, token_columns, error);
}

bool correct_reward(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"BLOCK", "block", CELL_TEXT},
        {"HEIGHT", "height", CELL_NUMBER},
        {"STATE", "state", CELL_TEXT},
        {"REWARD", "reward", CELL_NUMBER},
        {0},
    };
    const struct options *options = invocation->options;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, "reward", options->amount);
    return change(options, "PATCH", path_of("/v1/blocks/", invocation->operand).text, body, columns,
                  error);
}

bool list_payouts(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},
        {"CHAIN", "chain", CELL_TEXT},
        {"BLOCK", "block", CELL_NUMBER},
        {"HEIGHT", "height", CELL_NUMBER},
        {"SCHEME", "scheme", CELL_TEXT},
        {"REWARD", "reward", CELL_NUMBER},
        {"SOURCE", "reward_source", CELL_TEXT},
        {"ACCOUNT", "account", CELL_TEXT},
        {"AMOUNT", "amount", CELL_NUMBER},
        {"STATE", "state", CELL_TEXT},
        {"ROOT", "root", CELL_HEX_HEAD},
        {0},
    };
    const struct options *options = invocation->options;
    // A payment run must not be cut short.
    return print_list(options, "payouts", options->json ? options->limit : latest_rows(options),
                      columns, error);
}

bool list_balances(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"ACCOUNT", "account", CELL_TEXT}, {"CHAIN", "chain", CELL_TEXT},
        {"DUE", "due", CELL_NUMBER},       {"PAID", "paid", CELL_NUMBER},
        {"ADDRESS", "address", CELL_TEXT}, {0},
    };
    return print_list(invocation->options, "balances", 0, columns, error);
}

static const struct column payment_columns[] = {
    {"TIME", "time", CELL_TIME},           {"ACCOUNT", "account", CELL_TEXT},
    {"CHAIN", "chain", CELL_TEXT},         {"AMOUNT", "amount", CELL_NUMBER},
    {"REFERENCE", "reference", CELL_TEXT}, {0},
};

bool list_payments(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    return print_list(options, "payments", latest_rows(options), payment_columns, error);
}

bool mark_paid(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    cJSON *body = describe_account(options, invocation->operand);
    cJSON_AddStringToObject(body, "amount", options->amount);
    cJSON_AddStringToObject(body, "reference", options->reference);
    return change(options, "POST", "/v1/payments", body, payment_columns, error);
}
