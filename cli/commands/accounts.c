// The commands for accounts and their tokens.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/join_hint.h"

static cJSON *describe_account(const struct cli_options *options, const char *account) {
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
    const struct cli_options *options = invocation->options;
    return print_change(options, "POST", "/v1/accounts",
                        describe_account(options, invocation->operand), account_columns, error);
}

// The hint includes the token only on a terminal, as standard error may otherwise go to a log.
static void print_join_hint(const struct cli_options *options, const char *token) {
    bool seen = isatty(STDOUT_FILENO) && isatty(STDERR_FILENO);
    char *command = join_hint_command(options, seen ? token : NULL);
    fflush(stdout);
    fprintf(stderr, "\nOn a host with the adit-worker package, run this%s:\n\n    %s\n\n",
            seen ? "" : " and give it the token", command);
    join_hint_print_advice(options, stderr);
    free(command);
}

// Standard output has the token and nothing else, so that it can go straight into a file.
bool create_token(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *body = describe_account(options, *options->account ? options->account : "default");
    put_if_set(body, "role", options->role);
    cJSON *made = rest_call(options, "POST", "/v1/tokens", body, error);
    if (!made)
        return false;
    const char *token = text_of(made, "token");
    bool for_workers = strcmp(text_of(made, "role"), "worker") == 0;
    if (options->json) {
        char *command = for_workers ? join_hint_command(options, token) : NULL;
        put_if_set(made, "join", command ? command : "");
        free(command);
        json_print_line(made);
    } else {
        fprintf(stderr, "Token %s, for the account %s, in the role %s. It cannot be shown again.\n",
                text_of(made, "id"), text_of(made, "account"), text_of(made, "role"));
        puts(token);
        if (for_workers)
            print_join_hint(options, token);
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
    return print_change(invocation->options, "DELETE",
                        path_of("/v1/tokens/", invocation->operand).text, NULL, token_columns,
                        error);
}
