// `adit status`: once, or kept up to date.
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "common/clock.h"
#include "common/memory.h"
#include "common/terminal.h"

enum { WATCH_SECONDS = 2, LINE_WIDTH = 79 };

#define ALERTS_PATH "/v1/alerts?state=open&limit=5"

static const struct column fields[] = {
    {"Disk trouble", "disk_trouble", CELL_TROUBLE},
    {"Algorithm", "algo", CELL_TEXT},
    {"Upstream", "upstream.name", CELL_TEXT},
    {"  state", "upstream.state", CELL_STATE},
    {"  because", "upstream.cause", CELL_TROUBLE},
    {"  warning", "upstream.warning", CELL_TROUBLE},
    {"  network", "upstream.network", CELL_TEXT},
    {"  worthless", "upstream.worthless", CELL_TEXT},
    {"  next block", "upstream.height", CELL_NUMBER},
    {"  difficulty", "upstream.difficulty", CELL_NUMBER},
    {"Proven hashrate", "hashrate", CELL_HASHRATE},
    {"  95% interval", "hashrate_interval", CELL_INTERVAL},
    {"Reported hashrate", "reported_hashrate", CELL_HASHRATE},
    {"  in the last 30 s", "current_hashrate", CELL_HASHRATE},
    {"Duty cycle", "duty_cycle", CELL_PERCENT},
    {"Power, W", "mean_watts", CELL_NUMBER},
    {"Workers online", "workers_online", CELL_NUMBER},
    {"Shares accepted", "shares.accepted", CELL_NUMBER},
    {"  duplicate", "shares.duplicate", CELL_NUMBER},
    {"  stale", "shares.stale", CELL_NUMBER},
    {"  low difficulty", "shares.low_difficulty", CELL_NUMBER},
    {"  out of range", "shares.out_of_range", CELL_NUMBER},
    {"  unknown lease", "shares.unknown_lease", CELL_NUMBER},
    {"Blocks", "blocks", CELL_NUMBER},
    {"  effort since", "effort", CELL_PERCENT},
    {"  luck", "luck", CELL_PERCENT},
    {"Open alerts", "alerts_open", CELL_NUMBER},
    {"Posted jobs running", "jobs_running", CELL_NUMBER},
    {"Up since", "started", CELL_TIME},
    {0},
};

static void print_alerts(FILE *out, const struct cli_options *options, double open) {
    struct paint paint = terminal_paint(stdout, COLOUR_BAD);
    cJSON *page =
        open > 0 ? rest_call(options, "GET", ALERTS_PATH, NULL, &(struct error){""}) : NULL;
    const cJSON *alerts = json_find(page, "alerts"), *alert;
    cJSON_ArrayForEach (alert, alerts)
        fprintf(out, "%s! %s%s\n", paint.on, text_of(alert, "message"), paint.off);
    if (cJSON_IsString(json_find(page, "next")))
        fputs("  `adit alerts --state open` has the rest\n", out);
    cJSON_Delete(page);
}

// Drops the counts that are 0, so that the status fits a small terminal. The first count, of
// accepted shares, always stays.
static void drop_zeros(cJSON *counts) {
    for (int i = cJSON_GetArraySize(counts) - 1; i > 0; i--)
        if (cJSON_GetArrayItem(counts, i)->valuedouble == 0)
            cJSON_DeleteItemFromArray(counts, i);
}

static void print_absence(FILE *out, const char *cause) {
    struct paint paint = terminal_paint(stdout, COLOUR_BAD);
    fprintf(out, "%sThe server is away, and will be tried again:%s\n", paint.on, paint.off);
    for (size_t at = 0; at < strlen(cause); at += LINE_WIDTH)
        fprintf(out, "%.*s\n", LINE_WIDTH, cause + at);
}

static bool print_status(FILE *out, const struct cli_options *options, bool *away,
                         struct error *error) {
    cJSON *pool = rest_try_get(options, filtered_path(options, "pool").text, away, error);
    if (!pool)
        return false;
    if (options->json) {
        json_print_line(pool);
    } else {
        print_alerts(out, options, number_of(pool, "alerts_open"));
        if (options->watch)
            drop_zeros(cJSON_GetObjectItemCaseSensitive(pool, "shares"));
        table_print_fields(out, pool, fields);
    }
    cJSON_Delete(pool);
    return true;
}

// Fails only for a cause that waiting would not cure.
static bool watch_once(const struct cli_options *options, struct error *error) {
    bool away = false, live = terminal_is(stdout) && !options->json;
    struct paint faint = terminal_paint(stdout, COLOUR_FAINT);
    struct text_buffer buffer;
    FILE *out = text_buffer_open(&buffer);
    fprintf(out, "%s%s at %.19sZ%s\n", faint.on, options->server, time_text(clock_wall()).text,
            faint.off);
    bool answered = print_status(out, options, &away, error);
    text_replace_controls(error->message);
    if (away && options->json)
        log_warning("%s; trying again", error->message);
    else if (away)
        print_absence(out, error->message);
    char *lines = text_buffer_close(&buffer);
    if (live)
        terminal_overlay(stdout, answered || away ? lines : "");
    else if (!options->json && (answered || away))
        puts(lines);
    free(lines);
    return answered || away;
}

// On Ctrl-C, erases the status, so that the shell's prompt is not printed over it.
static void erase_on_interrupt(int number) {
    static const char erase[] = "\r" TERMINAL_ERASE_BELOW;
    _exit(write(STDOUT_FILENO, erase, sizeof erase - 1) < 0);
}

bool show_status(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    if (!options->watch)
        return print_status(stdout, options, &(bool){false}, error);
    if (terminal_is(stdout) && !options->json)
        signal(SIGINT, erase_on_interrupt);
    for (*error->message = '\0'; watch_once(options, error); sleep(WATCH_SECONDS))
        if (fflush(stdout) != 0 || ferror(stdout))
            return true; // program_run() reports the failed write.
    return false;
}
