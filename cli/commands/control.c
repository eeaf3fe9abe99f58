// The commands that pause, drain, resume, forget and rename workers.
#include <string.h>

#include "cli/commands/commands.h"

// A name with no '/' is a whole host's.
static cJSON *select_workers(const struct invocation *invocation) {
    const struct cli_options *options = invocation->options;
    const char *name = invocation->operand;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, strchr(name, '/') ? "worker" : "host", name);
    put_if_set(body, "account", options->account);
    return body;
}

static bool post(const struct cli_options *options, const char *path, cJSON *body,
                 const char *outcome, struct error *error) {
    cJSON *reply = rest_call(options, "POST", path, body, error);
    if (!reply)
        return false;
    double count = number_of(reply, "workers");
    if (options->json)
        json_print_line(reply);
    else
        printf("%.0f %s %s.\n", count, count == 1 ? "worker is" : "workers are", outcome);
    cJSON_Delete(reply);
    return true;
}

static bool control(const struct invocation *invocation, const char *state, struct error *error) {
    cJSON *body = select_workers(invocation);
    cJSON_AddStringToObject(body, "control", state);
    return post(invocation->options, "/v1/controls", body, state, error);
}

bool pause_workers(const struct invocation *invocation, struct error *error) {
    return control(invocation, "paused", error);
}

bool resume_workers(const struct invocation *invocation, struct error *error) {
    return control(invocation, "running", error);
}

bool drain_workers(const struct invocation *invocation, struct error *error) {
    return control(invocation, "draining", error);
}

bool forget_workers(const struct invocation *invocation, struct error *error) {
    return post(invocation->options, "/v1/workers/forget", select_workers(invocation),
                "forgotten, until heard from again", error);
}

bool rename_workers(const struct invocation *invocation, struct error *error) {
    cJSON *body = select_workers(invocation);
    cJSON_AddStringToObject(body, "name", invocation->second_operand);
    return post(invocation->options, "/v1/workers/rename", body, "renamed", error);
}
