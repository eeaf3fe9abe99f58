// `adit factor`: posts a job that runs ECM curves on some numbers.
#include "cli/commands/commands.h"
#include "cli/numbers.h"
#include "common/file.h"
#include "proto/ecm/job_request.h"

static bool check_options(const struct cli_options *options, struct error *error) {
    if (!options->digits && !(options->b1 && options->curves))
        return fail(error,
                    "give --b1 and --curves, or --digits for the size of factor to look for");
    if (*options->stop && !choice_parse(options->stop, ecm_job_stop_names, &(unsigned){0}, error))
        return fail(error, "--stop %s", error->message);
    if (*options->save && options->no_wait)
        return fail(error, "--save needs the job's end: with --no-wait, use `adit jobs residues`");
    return !*options->save || file_can_create(options->save, error);
}

static void put_if_given(cJSON *object, const char *key, uint64_t value) {
    if (value)
        json_put_whole(object, key, value);
}

// Takes ownership of `numbers`.
static cJSON *describe_ecm_job(const struct cli_options *options, cJSON *numbers) {
    cJSON *job = cJSON_CreateObject();
    put_if_set(job, "algo", ECM_NAME);
    cJSON_AddItemToObject(job, "numbers", numbers);
    put_if_given(job, "digits", options->digits);
    put_if_given(job, "b1", options->b1);
    put_if_given(job, "curves", options->curves);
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
