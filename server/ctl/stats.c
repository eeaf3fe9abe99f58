// The commands that read the pool's figures.
#include <stdio.h>

#include "server/ctl/commands.h"

static struct path filtered(const struct options *options, const char *name) {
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
    path_add(&path, "chain", options->chain);
    path_add(&path, "block", options->block);
    return path;
}

bool show_status(const struct invocation *invocation, struct error *error) {
    static const struct column fields[] = {
        {"Disk trouble", "disk_trouble", CELL_TEXT},
        {"Algorithm", "algo", CELL_TEXT},
        {"Upstream", "upstream.name", CELL_TEXT},
        {"  state", "upstream.state", CELL_TEXT},
        {"  because", "upstream.cause", CELL_TEXT},
        {"  warning", "upstream.warning", CELL_TEXT},
        {"  network", "upstream.network", CELL_TEXT},
        {"  worthless", "upstream.worthless", CELL_TEXT},
        {"  next block", "upstream.height", CELL_NUMBER},
        {"  difficulty", "upstream.difficulty", CELL_NUMBER},
        {"Proven hashrate", "hashrate", CELL_HASHRATE},
        {"  95% interval", "hashrate_interval", CELL_INTERVAL},
        {"Reported hashrate", "reported_hashrate", CELL_HASHRATE},
        {"  in the last 30 s", "current_hashrate", CELL_HASHRATE},
        {"Duty cycle", "duty_cycle", CELL_PERCENT},
        {"Workers online", "workers_online", CELL_NUMBER},
        {"Shares accepted", "shares.accepted", CELL_NUMBER},
        {"  duplicate", "shares.duplicate", CELL_NUMBER},
        {"  stale", "shares.stale", CELL_NUMBER},
        {"  low difficulty", "shares.low_difficulty", CELL_NUMBER},
        {"  out of range", "shares.out_of_range", CELL_NUMBER},
        {"  unknown lease", "shares.unknown_lease", CELL_NUMBER},
        {"Blocks", "blocks", CELL_NUMBER},
        {"Posted jobs running", "jobs_running", CELL_NUMBER},
        {"Up since", "started", CELL_TIME},
        {0},
    };
    const struct options *options = invocation->options;
    cJSON *pool = session_call(options, "GET", filtered(options, "pool").text, NULL, error);
    if (!pool)
        return false;
    if (options->json)
        json_print_line(pool);
    else
        table_print_fields(pool, fields);
    cJSON_Delete(pool);
    return true;
}

cJSON *fetch_list(const struct options *options, const char *name, uint64_t limit,
                  struct error *error) {
    struct path path = filtered(options, name);
    return session_list(options, &path, name, limit, error);
}

bool print_list(const struct options *options, const char *name, uint64_t limit,
                const struct column *columns, struct error *error) {
    cJSON *list = fetch_list(options, name, limit, error);
    if (!list)
        return false;
    char none[32];
    snprintf(none, sizeof none, "No %s.", name);
    if (options->json)
        json_print_line(list);
    else
        table_print(cJSON_GetObjectItemCaseSensitive(list, name), columns, none);
    cJSON_Delete(list);
    return true;
}

bool list_upstreams(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"UPSTREAM", "name", CELL_TEXT},
        {"KIND", "kind", CELL_TEXT},
        {"STATE", "state", CELL_TEXT},
        {"MINED", "mined", CELL_TEXT},
        {"SINCE", "since", CELL_TIME},
        {"HEIGHT", "height", CELL_NUMBER},
        {"JOB AGE", "job_age_seconds", CELL_NUMBER},
        {"SENT", "forwarded.sent", CELL_NUMBER},
        {"ACCEPTED", "forwarded.accepted", CELL_NUMBER},
        {0},
    };
    const struct options *options = invocation->options;
    cJSON *reply = session_call(options, "GET", "/v1/upstreams", NULL, error);
    if (!reply)
        return false;
    const cJSON *upstreams = cJSON_GetObjectItemCaseSensitive(reply, "upstreams"), *upstream;
    if (options->json) {
        json_print_line(reply);
    } else {
        table_print(upstreams, columns, "No upstreams.");
        cJSON_ArrayForEach (upstream, upstreams)
            for (const char *const *key = (const char *[]){"cause", "warning", NULL}; *key; key++)
                if (*text_of(upstream, *key))
                    printf("%s: %s\n", text_of(upstream, "name"), text_of(upstream, *key));
    }
    cJSON_Delete(reply);
    return true;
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
        {"ONLINE", "online", CELL_TEXT},
        {"ACCOUNT", "account", CELL_TEXT},
        {"PROVEN", "hashrate", CELL_HASHRATE},
        {"95% INTERVAL", "hashrate_interval", CELL_INTERVAL},
        {"REPORTED", "reported_hashrate", CELL_HASHRATE},
        {"NOW", "current_hashrate", CELL_HASHRATE},
        {"DUTY", "duty_cycle", CELL_PERCENT},
        {"ACCEPTED", "shares.accepted", CELL_NUMBER},
        {"STALE", "shares.stale", CELL_NUMBER},
        {"CELSIUS", "celsius", CELL_NUMBER},
        {"CONTROL", "control", CELL_TEXT},
        {"DEVICE", "device", CELL_TEXT},
        {0},
    };
    const struct options *options = invocation->options;
    cJSON *list = fetch_list(options, "workers", 0, error);
    if (!list)
        return false;
    const cJSON *workers = cJSON_GetObjectItemCaseSensitive(list, "workers"), *worker;
    if (options->json) {
        json_print_line(list);
    } else {
        table_print(workers, columns, "No workers.");
        cJSON_ArrayForEach (worker, workers)
            print_troubles(worker);
    }
    cJSON_Delete(list);
    return true;
}

bool list_shares(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},       {"WORKER", "worker", CELL_TEXT},
        {"JOB", "job", CELL_TEXT},         {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"NONCE", "nonce", CELL_HEX_TAIL}, {0},
    };
    const struct options *options = invocation->options;
    return print_list(options, "shares", latest_rows(options), columns, error);
}

bool list_blocks(const struct invocation *invocation, struct error *error) {
    static const struct column columns[] = {
        {"TIME", "time", CELL_TIME},
        {"BLOCK", "block", CELL_NUMBER},
        {"UPSTREAM", "upstream", CELL_TEXT},
        {"HEIGHT", "height", CELL_NUMBER},
        {"STATE", "state", CELL_TEXT},
        {"WORTHLESS", "worthless", CELL_TEXT},
        {"WORKER", "worker", CELL_TEXT},
        {"DIFFICULTY", "difficulty", CELL_NUMBER},
        {"REWARD", "reward", CELL_NUMBER},
        {"SOURCE", "reward_source", CELL_TEXT},
        {"HELD", "held", CELL_TEXT},
        {"HASH", "hash", CELL_HEX_HEAD},
        {0},
    };
    const struct options *options = invocation->options;
    return print_list(options, "blocks", latest_rows(options), columns, error);
}
