// adit factor: curves on some numbers, from the pool.
#include <string.h>

#include "proto/ecm/order.h"
#include "server/ctl/commands.h"
#include "server/ctl/numbers.h"

static bool check_options(const struct options *options, struct error *error) {
    if (!options->digits && !(options->b1 && options->curves))
        return fail(error,
                    "give --b1 and --curves, or --digits for the size of factor to look for");
    if (*options->stop && !choice_parse(options->stop, order_stop_names, &(unsigned){0}, error))
        return fail(error, "--stop %s", error->message);
    if (*options->save && options->no_wait)
        return fail(error, "--save needs the job's end: with --no-wait, use `adit jobs residues`");
    return !*options->save || residues_can_save(options->save, error);
}

static void put_if_given(cJSON *object, const char *key, uint64_t value) {
    if (value)
        json_put_whole(object, key, value);
}

// Takes the numbers.
static cJSON *describe_order(const struct options *options, cJSON *numbers) {
    cJSON *order = cJSON_CreateObject();
    put_if_set(order, "algo", ECM_NAME);
    cJSON_AddItemToObject(order, "numbers", numbers);
    put_if_given(order, "digits", options->digits);
    put_if_given(order, "b1", options->b1);
    put_if_given(order, "curves", options->curves);
    put_if_given(order, "first_sigma", options->first_sigma);
    // GMP-ECM too runs no more curves on a number once only primes are left.
    put_if_set(order, "stop",
               *options->stop ? options->stop : order_stop_names[ORDER_STOP_FACTORED]);
    cJSON_AddNumberToObject(order, "priority", options->priority);
    return order;
}

// What a cancelled job has done is shown and saved too.
static bool see_through(const struct options *options, const char *id, struct error *error) {
    fprintf(stderr, "Posted %s. Ctrl-C leaves it running, for `adit jobs follow` or `cancel`.\n",
            id);
    cJSON *job = await_job(options, id, true, error);
    if (!job)
        return false;
    bool done = strcmp(text_of(job, "state"), "done") == 0;
    cJSON_Delete(job);
    if (!factoring_print(options, id, error))
        return false;
    fflush(stdout);
    if (*options->save && !residues_save(options, id, error))
        return fail(error, "%s; `adit jobs residues %s` still has them", error->message, id);
    return done || fail(error, "the job was cancelled");
}

bool factor(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    cJSON *numbers = numbers_read(invocation->operand, error);
    if (!numbers || !check_options(options, error)) {
        cJSON_Delete(numbers);
        return false;
    }
    cJSON *posted =
        session_call(options, "POST", "/v1/jobs", describe_order(options, numbers), error);
    if (!posted)
        return false;
    bool succeeded = true;
    if (!options->no_wait)
        succeeded = see_through(options, text_of(posted, "job"), error);
    else if (options->json)
        json_print_line(posted);
    else
        puts(text_of(posted, "job"));
    cJSON_Delete(posted);
    return succeeded;
}
