// The commands that pause, drain and resume workers, and the one that tests the webhook.
#include <string.h>

#include "cli/commands/commands.h"

static bool control(const struct invocation *invocation, const char *state, struct error *error) {
    const struct cli_options *options = invocation->options;
    const char *name = invocation->operand;
    cJSON *body = cJSON_CreateObject();
    cJSON_AddStringToObject(body, strchr(name, '/') ? "worker" : "host", name);
    cJSON_AddStringToObject(body, "control", state);
    cJSON *reply = rest_call(options, "POST", "/v1/controls", body, error);
    if (!reply)
        return false;
    double count = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(reply, "workers"));
    if (options->json)
        json_print_line(reply);
    else
        printf("%.0f %s %s.\n", count, count == 1 ? "worker is" : "workers are", state);
    cJSON_Delete(reply);
    return true;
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

bool test_alert(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    cJSON *alert = rest_call(options, "POST", "/v1/alerts/test", cJSON_CreateObject(), error);
    if (!alert)
        return false;
    if (options->json)
        json_print_line(alert);
    else
        puts("A test is on its way. If it does not arrive, the server's log says why.");
    cJSON_Delete(alert);
    return true;
}
