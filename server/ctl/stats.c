// The commands that read the pool's figures.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "proto/csv.h"
#include "server/ctl/commands.h"

struct path filtered(const struct options *options, const char *name) {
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

// A page at a time, as a month of shares would fit no memory.
static bool print_csv(const struct options *options, const char *name, uint64_t limit,
                      struct error *error) {
    char cursor[WORKER_NAME_MAX] = "";
    for (uint64_t room = limit ? limit : UINT64_MAX; room > 0; room -= MIN(room, PAGE_ROWS)) {
        struct path path = filtered(options, name);
        path_add(&path, "cursor", cursor);
        cJSON *page = session_list(options, &path, name, MIN(room, PAGE_ROWS), error);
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

// A table is followed by what `print_notes`, which may be NULL, has to say of each row.
static bool print_noted_list(const struct options *options, const char *name, uint64_t limit,
                             const struct column *columns, void (*print_notes)(const cJSON *row),
                             struct error *error) {
    if (options->csv && options->json)
        return fail(error, "give --csv or --json, and not both");
    if (options->csv)
        return print_csv(options, name, limit, error);
    struct path path = filtered(options, name);
    cJSON *list = session_list(options, &path, name, limit, error);
    if (!list)
        return false;
    const cJSON *rows = json_find(list, name), *row;
    if (options->json) {
        json_print_line(list);
    } else {
        char none[32];
        snprintf(none, sizeof none, "No %s.", name);
        table_print(rows, columns, none);
        cJSON_ArrayForEach (row, rows)
            if (print_notes)
                print_notes(row);
    }
    cJSON_Delete(list);
    return true;
}

bool print_list(const struct options *options, const char *name, uint64_t limit,
                const struct column *columns, struct error *error) {
    return print_noted_list(options, name, limit, columns, NULL, error);
}

static void print_causes(const cJSON *upstream) {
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

static void print_troubles(const cJSON *worker) {
    const char *name = text_of(worker, "name");
    const cJSON *throttle;
    if (*text_of(worker, "fault"))
        printf("%s is set aside: %s\n", name, text_of(worker, "fault"));
    if (cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(worker, "underperforming")))
        printf("%s proves far less than it reports\n", name);
    cJSON_ArrayForEach (throttle, cJSON_GetObjectItemCaseSensitive(worker, "throttles")) {
        if (cJSON_IsString(throttle)) {
            text_defuse(throttle->valuestring);
            printf("%s is throttled: %s\n", name, throttle->valuestring);
        }
    }
}

bool list_workers(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"WORKER", "name", CELL_TEXT},
        {"ONLINE", "online", CELL_STATE},
        {"ACCOUNT", "account", CELL_TEXT},
        {"PROVEN", "hashrate", CELL_HASHRATE},
        {"95% INTERVAL", "hashrate_interval", CELL_INTERVAL},
        {"REPORTED", "reported_hashrate", CELL_HASHRATE},
        {"NOW", "current_hashrate", CELL_HASHRATE},
        {"DUTY", "duty_cycle", CELL_PERCENT},
        {"ACCEPTED", "shares.accepted", CELL_NUMBER},
        {"STALE", "shares.stale", CELL_NUMBER},
        {"CELSIUS", "celsius", CELL_NUMBER},
        {"CONTROL", "control", CELL_STATE},
        {"FACTORING", "factoring", CELL_TEXT},
        {"DEVICE", "device", CELL_TEXT},
        {0},
    };
    return print_noted_list(invocation->options, "workers", 0, columns, print_troubles, error);
}

bool list_shares(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},
        {"WORKER", "worker", CELL_TEXT},
        {"JOB", "job", CELL_TEXT},
        {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"NONCE", "nonce", CELL_HEX_TAIL},
        {"SHARE", "share", CELL_TEXT},
        {0},
    };
    const struct options *options = invocation->options;
    return print_list(options, "shares", latest_rows(options), columns, error);
}

bool list_blocks(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},         {"BLOCK", "block", CELL_NUMBER},
        {"UPSTREAM", "upstream", CELL_TEXT}, {"HEIGHT", "height", CELL_NUMBER},
        {"STATE", "state", CELL_STATE},      {"WORTHLESS", "worthless", CELL_TEXT},
        {"WORKER", "worker", CELL_TEXT},     {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"REWARD", "reward", CELL_NUMBER},   {"SOURCE", "reward_source", CELL_TEXT},
        {"HELD", "held", CELL_TEXT},         {"HASH", "hash", CELL_HEX_HEAD},
        {"EFFORT", "effort", CELL_PERCENT},  {0},
    };
    const struct options *options = invocation->options;
    return print_list(options, "blocks", latest_rows(options), columns, error);
}

bool list_alerts(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"BEGAN", "began", CELL_TIME},     {"ENDED", "ended", CELL_TIME},
        {"STATE", "state", CELL_STATE},    {"KIND", "kind", CELL_TEXT},
        {"MESSAGE", "message", CELL_TEXT}, {0},
    };
    const struct options *options = invocation->options;
    bool open = strcasecmp(options->state, "open") == 0;
    return print_list(options, "alerts", open ? options->limit : latest_rows(options), columns,
                      error);
}
