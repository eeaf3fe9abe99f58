// `adit factor`: posts a search for some numbers' factors, or a job of curves with given bounds.
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/numbers.h"
#include "common/file.h"
#include "proto/ecm/job_request.h"

// The flag that asks for a fixed set of curves, or NULL for a search. A search changes its bounds
// and its number as it goes, so it has neither one file of residues nor an "all".
static const char *bounding_flag(const struct cli_options *options) {
    bool runs_all = strcasecmp(options->stop, ecm_job_stop_names[ECM_STOP_ALL]) == 0;
    return options->b1       ? "--b1"
           : options->curves ? "--curves"
           : *options->b2    ? "--b2"
           : *options->save  ? "--save"
           : runs_all        ? "--stop all"
                             : NULL;
}

static bool check_search(const struct cli_options *options, struct error *error) {
    return !options->digits || options->done_digits < options->digits ||
           fail(error, "--done-digits must be less than --digits, or nothing is left to search");
}

static bool check_bounds(const struct cli_options *options, const char *flag, struct error *error) {
    if (options->done_digits)
        return fail(error, "--done-digits is for a search, and %s is for a fixed set of curves",
                    flag);
    if (!options->digits && !(options->b1 && options->curves))
        return fail(error, "with %s, give --b1 and --curves, or --digits to choose them", flag);
    if (*options->save && options->no_wait)
        return fail(error, "--save needs the job's end: with --no-wait, give --b2 0 in its place, "
                           "and use `adit jobs residues`");
    return !*options->save || file_can_create(options->save, error);
}

static bool check_options(const struct cli_options *options, struct error *error) {
    if (*options->stop && !choice_parse(options->stop, ecm_job_stop_names, &(unsigned){0}, error))
        return fail(error, "--stop %s", error->message);
    const char *flag = bounding_flag(options);
    return flag ? check_bounds(options, flag, error) : check_search(options, error);
}

static void put_if_given(cJSON *object, const char *key, uint64_t value) {
    if (value)
        json_put_whole(object, key, value);
}

// Residues are saved for another program's stage 2, so by default they get none here.
static void put_bounds(cJSON *job, const struct cli_options *options) {
    put_if_given(job, "b1", options->b1);
    put_if_set(job, "b2", *options->b2 || *options->save ? options->b2 : "auto");
    put_if_given(job, "curves", options->curves);
}

// Takes ownership of `numbers`.
static cJSON *describe_ecm_job(const struct cli_options *options, cJSON *numbers) {
    cJSON *job = cJSON_CreateObject();
    put_if_set(job, "algo", ECM_NAME);
    cJSON_AddItemToObject(job, "numbers", numbers);
    if (bounding_flag(options))
        put_bounds(job, options);
    else
        cJSON_AddTrueToObject(job, "search");
    put_if_given(job, "digits", options->digits);
    put_if_given(job, "done_digits", options->done_digits);
    put_if_given(job, "first_sigma", options->first_sigma);
    // The default matches GMP-ECM, which stops once only primes are left.
    put_if_set(job, "stop", *options->stop ? options->stop : ecm_job_stop_names[ECM_STOP_FACTORED]);
    cJSON_AddNumberToObject(job, "priority", options->priority);
    return job;
}

static bool follow(const struct cli_options *options, const char *id, struct error *error) {
    fprintf(stderr, "Posted %s. Ctrl-C leaves it running, for `adit jobs follow` or `cancel`.\n",
            id);
    return wait_and_print_job(options, id, true, error);
}

bool factor(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *numbers = numbers_read(invocation->operand, error);
    if (!numbers || !check_options(options, error)) {
        cJSON_Delete(numbers);
        return false;
    }
    return submit_job(options, describe_ecm_job(options, numbers), options->no_wait ? NULL : follow,
                      error);
}
