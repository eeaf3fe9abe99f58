// `adit grind`: has the pool find the proof-of-work nonce that a STARK prover needs.
#include <stdio.h>
#include <string.h>

#include "cli/commands/commands.h"

// The grinding algorithm is looked up, so that this command depends on no algorithm by name.
static const struct algo *first_with_rules(void) {
    size_t index = 0;
    while (!algo_at(index)->rules)
        index++;
    return algo_at(index);
}

static cJSON *describe_grind(const struct cli_options *options) {
    const struct algo *algo = first_with_rules();
    cJSON *job = describe_job(options, algo);
    if (*options->rule || !*options->template_hex)
        put_if_set(job, "rule", *options->rule ? options->rule : algo->rules[0].name);
    put_if_set(job, "seed", options->seed);
    json_put_whole(job, "bits", options->bits);
    // The nonce goes into the prover's transcript, so only the lowest gives a reproducible proof.
    if (!*options->stop)
        put_if_set(job, "stop", "lowest");
    return job;
}

static bool print_nonce(const struct cli_options *options, const cJSON *job, struct error *error) {
    const cJSON *solution = cJSON_GetArrayItem(json_find(job, "solutions"), 0);
    if (options->json)
        json_print_line(job);
    if (strcmp(text_of(job, "state"), "done") != 0)
        return fail(error, "the job was cancelled");
    if (solution && !options->json)
        puts(text_of(solution, "nonce"));
    return solution || fail(error, "no nonce in the range will do");
}

bool grind(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    if (!*options->seed == !*options->template_hex)
        return fail(error, "give either --seed HEX or --template HEX");
    if (strcasecmp(options->stop, "all") == 0)
        return fail(error, "grind gives one nonce: for all of them, use `adit jobs post`");
    cJSON *job =
        rest_call(options, "POST", "/v1/jobs?wait_seconds=2", describe_grind(options), error);
    if (job && strcmp(text_of(job, "state"), "running") == 0) {
        cJSON *posted = job;
        fprintf(stderr, "Waiting for %s, which `adit jobs cancel` would stop.\n",
                text_of(posted, "job"));
        if (strcmp(text_of(posted, "searched"), "0") == 0)
            fprintf(stderr, "None of it is searched yet: it needs a free worker that offers %s.\n",
                    text_of(posted, "algo"));
        job = await_job(options, text_of(posted, "job"), false, error);
        cJSON_Delete(posted);
    }
    bool found = job && print_nonce(options, job, error);
    cJSON_Delete(job);
    return found;
}
