#include "proto/report.h"

#include <math.h>

const char *const idle_cause_names[IDLE_CAUSES] = {"waiting", "server_away", "paused"};

cJSON *report_encode(const struct report *report) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "worker", report->worker);
    cJSON_AddStringToObject(json, "run", report->run);
    if (*report->device)
        cJSON_AddStringToObject(json, "device", report->device);
    cJSON_AddStringToObject(json, "algo", report->algo->name);
    json_put_whole(json, "hashes", report->hashes);
    cJSON_AddNumberToObject(json, "elapsed_seconds", report->seconds.elapsed);
    cJSON_AddNumberToObject(json, "busy_seconds", report->seconds.busy);
    cJSON *idle = cJSON_AddObjectToObject(json, "idle_seconds");
    for (int cause = 0; cause < IDLE_CAUSES; cause++)
        cJSON_AddNumberToObject(idle, idle_cause_names[cause], report->seconds.idle[cause]);
    if (!isnan(report->celsius))
        cJSON_AddNumberToObject(json, "celsius", report->celsius);
    if (!isnan(report->watts))
        cJSON_AddNumberToObject(json, "watts", report->watts);
    return json;
}

static void read_idle(struct json_reader *reader, struct duty *seconds) {
    struct error cause;
    struct json_reader idle = {json_object(reader, "idle_seconds"), &cause, false};
    for (int i = 0; i < IDLE_CAUSES; i++)
        if (json_has(&idle, idle_cause_names[i]))
            seconds->idle[i] = json_real(&idle, idle_cause_names[i], 0, seconds->elapsed);
    if (idle.failed)
        json_refuse(reader, "idle_seconds:", cause.message);
}

bool report_decode(const cJSON *json, struct report *report, struct error *error) {
    struct json_reader reader = {json, error, false};
    *report = (struct report){0};
    json_worker(&reader, report->worker);
    json_text(&reader, "run", report->run, sizeof report->run);
    if (json_has(&reader, "device"))
        json_text(&reader, "device", report->device, sizeof report->device);
    report->algo = json_algo(&reader);
    report->hashes = json_whole(&reader, "hashes", 0, INT64_MAX);
    report->seconds.elapsed = json_real(&reader, "elapsed_seconds", 0, 1e10);
    report->seconds.busy = json_real(&reader, "busy_seconds", 0, report->seconds.elapsed);
    if (json_has(&reader, "idle_seconds"))
        read_idle(&reader, &report->seconds);
    report->celsius = json_has(&reader, "celsius") ? json_real(&reader, "celsius", -100, 300) : NAN;
    report->watts = json_has(&reader, "watts") ? json_real(&reader, "watts", 0, 1e5) : NAN;
    return !reader.failed;
}
