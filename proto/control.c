#include "proto/control.h"

const char *const control_names[] = {"running", "draining", "paused", "stopped", NULL};

bool control_decode(const cJSON *json, struct control_request *request, struct error *error) {
    static const char *const choices[] = {"running", "draining", "paused", NULL};
    struct json_reader reader = {json, error, false};
    json_allow_keys(&reader, (const char *[]){"worker", "host", "control", NULL});
    request->of_host = json_has(&reader, "host");
    if (request->of_host == json_has(&reader, "worker"))
        json_refuse(&reader, "worker", "or host is needed, and not both");
    json_text(&reader, request->of_host ? "host" : "worker", request->name, sizeof request->name);
    request->control = json_choice(&reader, "control", choices);
    return !reader.failed;
}
