// A running factoring job as people read it: how far it has got, and what has just happened.
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "common/log.h"
#include "common/terminal.h"
#include "proto/ecm/job_request.h"

enum { NAME_SHOWN = 36 };

// "45 s", "12 min", "3.5 h" or "2.1 days"
static struct short_text duration_text(double seconds) {
    struct short_text result;
    if (seconds < 100)
        snprintf(result.text, sizeof result.text, "%.0f s", ceil(seconds));
    else if (seconds < 100 * 60)
        snprintf(result.text, sizeof result.text, "%.0f min", seconds / 60);
    else if (seconds < 48 * 3600)
        snprintf(result.text, sizeof result.text, "%.1f h", seconds / 3600);
    else
        snprintf(result.text, sizeof result.text, "%.1f days", seconds / 86400);
    return result;
}

static struct progress_text curves_text(const cJSON *job) {
    struct progress_text result;
    double left = number_of(job, "seconds_left");
    snprintf(result.text, sizeof result.text, "%.1f%% done, %.20s of %.20s curves stored, %s%s",
             floor(1000 * number_of(job, "progress")) / 10, text_of(job, "searched"),
             text_of(job, "count"), isnan(left) ? "no progress yet" : duration_text(left).text,
             isnan(left) ? "" : " left");
    return result;
}

static struct progress_text search_text(const cJSON *search) {
    double done = number_of(search, "done_digits"), next = number_of(search, "next_digits");
    double left = number_of(search, "seconds_to_next");
    char past[48] = "No size ruled out yet";
    if (done > 0)
        snprintf(past, sizeof past, "Factors of up to %.0f digits ruled out", done);
    struct progress_text result;
    if (isnan(next))
        snprintf(result.text, sizeof result.text, "%s", past);
    else if (isnan(left))
        snprintf(result.text, sizeof result.text, "%s; %.0f digits next", past, next);
    else
        snprintf(result.text, sizeof result.text, "%s; %.0f digits in %s", past, next,
                 duration_text(left).text);
    return result;
}

struct progress_text factoring_progress_text(const cJSON *job) {
    const cJSON *search = json_find(job, "search");
    return cJSON_IsObject(search) ? search_text(search) : curves_text(job);
}

// Beyond ASCII there are more characters that a terminal obeys, and a worker wrote the reason.
void factoring_print_decline(FILE *out, const cJSON *decline) {
    struct error line;
    error_set(&line, "%s: %s", text_of(decline, "worker"), text_of(decline, "reason"));
    text_to_ascii(line.message);
    fprintf(out, "%s\n", line.message);
}

static bool holds(const cJSON *list, const char *key, const cJSON *item) {
    const cJSON *other;
    cJSON_ArrayForEach (other, list)
        if (strcmp(text_of(other, key), text_of(item, key)) == 0)
            return true;
    return false;
}

static void print_new_factors(const cJSON *job, const cJSON *before) {
    const cJSON *number, *part, *known = cJSON_GetArrayItem(json_find(before, "numbers"), 0);
    cJSON_ArrayForEach (number, json_find(job, "numbers")) {
        const char *name = text_of(number, "number");
        cJSON_ArrayForEach (part, json_find(number, "factors"))
            if (!holds(json_find(known, "factors"), "factor", part))
                fprintf(stderr, "Found a factor of %.*s%s: %s\n", NAME_SHOWN, name,
                        strlen(name) > NAME_SHOWN ? "..." : "", text_of(part, "factor"));
        known = known ? known->next : NULL;
    }
}

static void print_new_declines(const cJSON *job, const cJSON *before) {
    const cJSON *decline;
    cJSON_ArrayForEach (decline, json_find(job, "declined"))
        if (!holds(json_find(before, "declined"), "worker", decline)) {
            fputs("Declined by ", stderr);
            factoring_print_decline(stderr, decline);
        }
}

// On Ctrl-C, erases the progress line, so that the shell's prompt is not printed over it.
static void erase_on_interrupt(int number) {
    static const char erase[] = "\r" TERMINAL_ERASE_BELOW;
    signal(number, SIG_DFL);
    if (write(STDERR_FILENO, erase, sizeof erase - 1) < 0 || raise(number) != 0)
        _exit(1);
}

// A job may run for weeks, so a log gets a line less often as time passes.
static bool is_due_in_log(const cJSON *job, const cJSON *before, unsigned polls) {
    unsigned polls_per_line = polls < 60 ? 10 : polls < 600 ? 60 : 600;
    return polls % polls_per_line == 0 ||
           number_of(job, "search.done_digits") > number_of(before, "search.done_digits");
}

void factoring_print_progress(const cJSON *job, const cJSON *before, unsigned polls) {
    bool live = terminal_is(stderr);
    if (live) {
        signal(SIGINT, erase_on_interrupt);
        terminal_overlay(stderr, "");
    }
    if (!job_is_in(job, JOB_RUNNING))
        return;
    print_new_factors(job, before);
    print_new_declines(job, before);
    char line[sizeof(struct progress_text) + 1];
    snprintf(line, sizeof line, "%s\n", factoring_progress_text(job).text);
    if (live)
        terminal_overlay(stderr, line);
    else if (is_due_in_log(job, before, polls))
        fputs(line, stderr);
}

// A list's rows have no times and no reasons, so the job itself is fetched.
void factoring_print_notes(const struct cli_options *options, const cJSON *row) {
    if (!json_is_ecm_job(row) || !job_is_in(row, JOB_RUNNING))
        return;
    const char *id = text_of(row, "job");
    struct path path = path_of("/v1/jobs/", id);
    path_add(&path, "limit", "1");
    struct error error;
    cJSON *job = rest_call(options, "GET", path.text, NULL, &error);
    if (!job) {
        log_warning("%s: %s", id, error.message);
        return;
    }
    if (job_is_in(job, JOB_RUNNING))
        printf("%s: %s\n", id, factoring_progress_text(job).text);
    const cJSON *decline;
    cJSON_ArrayForEach (decline, json_find(job, "declined")) {
        printf("%s: Declined by ", id);
        factoring_print_decline(stdout, decline);
    }
    cJSON_Delete(job);
}
