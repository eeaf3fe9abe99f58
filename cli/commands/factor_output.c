// A factoring job as people read it: its progress, and what it has found.
#include <math.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "common/terminal.h"
#include "proto/ecm/job_request.h"

enum { POLLS_PER_LINE = 10, NAME_SHOWN = 36 };

static double number_of(const cJSON *object, const char *key) {
    return cJSON_GetNumberValue(json_find(object, key));
}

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

static bool has_factor(const cJSON *number, const char *factor) {
    const cJSON *part;
    cJSON_ArrayForEach (part, json_find(number, "factors"))
        if (strcmp(text_of(part, "factor"), factor) == 0)
            return true;
    return false;
}

static void print_new_factors(const cJSON *job, const cJSON *before) {
    const cJSON *number, *part, *known = cJSON_GetArrayItem(json_find(before, "numbers"), 0);
    cJSON_ArrayForEach (number, json_find(job, "numbers")) {
        const char *name = text_of(number, "number");
        cJSON_ArrayForEach (part, json_find(number, "factors")) {
            const char *factor = text_of(part, "factor");
            if (!has_factor(known, factor))
                fprintf(stderr, "Found a factor of %.*s%s: %s\n", NAME_SHOWN, name,
                        strlen(name) > NAME_SHOWN ? "..." : "", factor);
        }
        known = known ? known->next : NULL;
    }
}

// On Ctrl-C, erases the progress line, so that the shell's prompt is not printed over it.
static void erase_on_interrupt(int number) {
    static const char erase[] = "\r" TERMINAL_ERASE_BELOW;
    signal(number, SIG_DFL);
    if (write(STDERR_FILENO, erase, sizeof erase - 1) < 0 || raise(number) != 0)
        _exit(1);
}

void factoring_print_progress(const cJSON *job, const cJSON *before, unsigned polls) {
    bool live = terminal_is(stderr);
    if (live) {
        signal(SIGINT, erase_on_interrupt);
        terminal_overlay(stderr, "");
    }
    if (strcmp(text_of(job, "state"), "running") != 0)
        return;
    print_new_factors(job, before);
    double left = number_of(job, "seconds_left");
    char line[160];
    snprintf(line, sizeof line, "%.1f%% done, %.20s of %.20s curves stored, %s%s\n",
             floor(1000 * number_of(job, "progress")) / 10, text_of(job, "searched"),
             text_of(job, "count"), isnan(left) ? "no progress yet" : duration_text(left).text,
             isnan(left) ? "" : " left");
    if (live)
        terminal_overlay(stderr, line);
    else if (polls % POLLS_PER_LINE == 0)
        fputs(line, stderr);
}

static bool is_of(const cJSON *found, const cJSON *number) {
    return found && strcmp(text_of(found, "number"), text_of(number, "number")) == 0;
}

// The sigma of the first curve whose gcd is a multiple of the factor, or NAN. `found` is the first
// of the number's gcds, which are listed together in order of sigma.
static double sigma_of(const cJSON *found, const cJSON *number, const char *factor) {
    double sigma = NAN;
    mpz_t part, gcd;
    mpz_init_set_str(part, factor, 10);
    mpz_init(gcd);
    for (; isnan(sigma) && is_of(found, number); found = found->next)
        if (mpz_set_str(gcd, text_of(found, "factor"), 10) == 0 && mpz_divisible_p(gcd, part))
            sigma = number_of(found, "sigma");
    mpz_clears(part, gcd, NULL);
    return sigma;
}

static void print_part(const char *role, const char *value, double power, const cJSON *prime,
                       double sigma) {
    printf("  %-9s%s", role, value);
    if (power > 1)
        printf("^%.0f", power);
    printf(" (%zu digit%s, %s", strlen(value), strlen(value) > 1 ? "s" : "",
           !cJSON_IsBool(prime)  ? "not tested yet"
           : cJSON_IsTrue(prime) ? "probable prime"
                                 : "composite");
    if (!isnan(sigma))
        printf(", sigma 3:%.0f", sigma);
    puts(")");
}

static void print_lack_of_factors(const cJSON *number) {
    double whole = number_of(number, "found_whole");
    if (whole > 0)
        printf("  no factor, as %.0f of them found all its primes at once: try a smaller --b1\n",
               whole);
    else
        puts("  no factor in stage 1");
}

static void print_number(const cJSON *number, const cJSON *found) {
    const cJSON *part, *parts = json_find(number, "factors");
    double curves = number_of(number, "curves_done");
    printf("\n%s (%zu digits), after %.0f curve%s:\n", text_of(number, "number"),
           strlen(text_of(number, "value")), curves, curves == 1 ? "" : "s");
    cJSON_ArrayForEach (part, parts)
        print_part("factor", text_of(part, "factor"), number_of(part, "power"),
                   json_find(part, "probable_prime"),
                   sigma_of(found, number, text_of(part, "factor")));
    if (cJSON_GetArraySize(parts) > 0)
        print_part("cofactor", text_of(number, "cofactor"), 1,
                   json_find(number, "cofactor_probable_prime"), NAN);
    else
        print_lack_of_factors(number);
}

static void print_job(const cJSON *job) {
    static const struct column fields[] = {
        {"Job", "job", CELL_TEXT},
        {"State", "state", CELL_STATE},
        {"Algorithm", "algo", CELL_TEXT},
        {"B1", "b1", CELL_NUMBER},
        {"Curves a number", "curves", CELL_NUMBER},
        {"First sigma", "first_sigma", CELL_NUMBER},
        {"Stop", "stop", CELL_TEXT},
        {"Posted", "created", CELL_TIME},
        {"Ended", "ended", CELL_TIME},
        {0},
    };
    table_print_fields(stdout, job, fields);
    const cJSON *item;
    cJSON_ArrayForEach (item, json_find(job, "wrong_workers"))
        printf("%-20s%s\n", "Wrong results from", text_of(item, "worker"));
    // The gcds are in the order of the numbers.
    const cJSON *from = cJSON_GetArrayItem(json_find(job, "factors"), 0);
    cJSON_ArrayForEach (item, json_find(job, "numbers")) {
        const cJSON *found = cJSON_GetArrayItem(json_find(item, "factors"), 0) ? from : NULL;
        while (found && !is_of(found, item))
            found = found->next;
        from = found ? found : from;
        print_number(item, found);
    }
}

bool factoring_print(const struct cli_options *options, const char *id, struct error *error) {
    struct path path = path_of("/v1/jobs/", id);
    cJSON *job = rest_list(options, &path, "factors", 0, error);
    if (!job)
        return false;
    if (options->json)
        json_print_line(job);
    else
        print_job(job);
    cJSON_Delete(job);
    return true;
}
