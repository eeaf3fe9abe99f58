// The commands that list upstreams, shares, blocks and alerts.
#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"

static void print_causes(const struct cli_options *options, const cJSON *upstream) {
    for (const char *const *key = (const char *[]){"cause", "warning", NULL}; *key; key++)
        if (*text_of(upstream, *key))
            printf("%s: %s\n", text_of(upstream, "name"), text_of(upstream, *key));
}

bool list_upstreams(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"UPSTREAM", "name", CELL_TEXT},
        {"KIND", "kind", CELL_TEXT},
        {"STATE", "state", CELL_STATE},
        {"MINED", "mined", CELL_TEXT},
        {"SINCE", "since", CELL_TIME},
        {"HEIGHT", "height", CELL_NUMBER},
        {"JOB AGE", "job_age_seconds", CELL_NUMBER},
        {"SENT", "forwarded.sent", CELL_NUMBER},
        {"ACCEPTED", "forwarded.accepted", CELL_NUMBER},
        {0},
    };
    return print_noted_list(invocation->options, "upstreams", 0, columns, print_causes, error);
}

bool list_shares(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},
        {"WORKER", "worker", CELL_TEXT},
        {"ACCOUNT", "account", CELL_TEXT},
        {"JOB", "job", CELL_TEXT},
        {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"NONCE", "nonce", CELL_HEX_TAIL},
        {"SHARE", "share", CELL_TEXT},
        {0},
    };
    const struct cli_options *options = invocation->options;
    return print_list(options, "shares", latest_rows(options), columns, error);
}

static void print_reason(const struct cli_options *options, const cJSON *block) {
    if (*text_of(block, "reason"))
        printf("Block %s: %s\n", text_of(block, "block"), text_of(block, "reason"));
}

bool list_blocks(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},
        {"BLOCK", "block", CELL_NUMBER},
        {"UPSTREAM", "upstream", CELL_TEXT},
        {"HEIGHT", "height", CELL_NUMBER},
        {"STATE", "state", CELL_STATE},
        {"WORTHLESS", "worthless", CELL_TEXT},
        {"WORKER", "worker", CELL_TEXT},
        {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"REWARD", "reward", CELL_AMOUNT},
        {"SOURCE", "reward_source", CELL_TEXT},
        {"HELD", "held", CELL_TEXT},
        {"HASH", "chain_hash", CELL_HEX_HEAD},
        {"EFFORT", "effort", CELL_PERCENT},
        {"ACCOUNT", "account", CELL_TEXT},
        {0},
    };
    const struct cli_options *options = invocation->options;
    return print_noted_list(options, "blocks", latest_rows(options), columns, print_reason, error);
}

bool list_alerts(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"BEGAN", "began", CELL_TIME},     {"ENDED", "ended", CELL_TIME},
        {"STATE", "state", CELL_STATE},    {"KIND", "kind", CELL_TEXT},
        {"MESSAGE", "message", CELL_TEXT}, {0},
    };
    const struct cli_options *options = invocation->options;
    bool open = strcasecmp(options->state, "open") == 0;
    return print_list(options, "alerts", open ? options->limit : latest_rows(options), columns,
                      error);
}
