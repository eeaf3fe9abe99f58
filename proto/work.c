#include "proto/work.h"

#include <string.h>
#include <strings.h>

#include "common/memory.h"

void json_worker(struct json_reader *reader, char worker[WORKER_NAME_MAX]) {
    const char *name = json_string(reader, "worker");
    struct error cause;
    if (!worker_name_check(name, &cause))
        json_refuse(reader, "worker", cause.message);
    snprintf(worker, WORKER_NAME_MAX, "%s", name);
}

cJSON *work_request_encode(const struct work_request *request) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "worker", request->worker);
    cJSON *algos = cJSON_AddArrayToObject(json, "algos");
    cJSON *speeds = cJSON_AddObjectToObject(json, "speeds");
    for (size_t i = 0; algo_at(i); i++) {
        if (request->algos[i])
            cJSON_AddItemToArray(algos, cJSON_CreateString(algo_at(i)->name));
        if (request->speeds[i] > 0)
            cJSON_AddNumberToObject(speeds, algo_at(i)->name, request->speeds[i]);
    }
    if (request->ecm)
        cJSON_AddItemToArray(algos, cJSON_CreateString(ECM_NAME));
    if (*request->after_job)
        cJSON_AddStringToObject(json, "after_job", request->after_job);
    cJSON_AddNumberToObject(json, "wait_seconds", request->wait_seconds);
    cJSON *stamps = cJSON_AddArrayToObject(json, "stamps");
    for (size_t i = 0; i < STAMPS_MAX; i++)
        if (*request->stamps[i].text)
            cJSON_AddItemToArray(stamps, cJSON_CreateString(request->stamps[i].text));
    return json;
}

// A newer worker may know algorithms that this server does not. One in common is enough.
static void read_algos(struct json_reader *reader, struct work_request *request) {
    struct error cause = {"must name an algorithm"};
    bool any = false;
    const cJSON *name, *names = json_array(reader, "algos", JSON_KEYS_MAX);
    cJSON_ArrayForEach (name, names) {
        const struct algo *algo;
        if (!cJSON_IsString(name))
            json_refuse(reader, "algos", "must hold strings");
        else if (strcasecmp(name->valuestring, ECM_NAME) == 0)
            any = request->ecm = true;
        else if (algo_parse(name->valuestring, &algo, &cause))
            any = request->algos[algo_index(algo)] = true;
    }
    if (!any)
        json_refuse(reader, "algos", cause.message);
}

static void read_speeds(struct json_reader *reader, struct work_request *request) {
    struct error cause;
    struct json_reader speeds = {json_object(reader, "speeds"), &cause, false};
    for (size_t i = 0; algo_at(i); i++)
        if (json_has(&speeds, algo_at(i)->name))
            request->speeds[i] = json_real(&speeds, algo_at(i)->name, 0, 1e15);
    if (speeds.failed)
        json_refuse(reader, "speeds:", cause.message);
}

// A stamp that is too long cannot be this pool's, so it is ignored like any other pool's.
static void read_stamps(struct json_reader *reader, struct work_request *request) {
    struct stamp_text *next = request->stamps;
    const cJSON *stamp, *stamps = json_array(reader, "stamps", STAMPS_MAX);
    cJSON_ArrayForEach (stamp, stamps) {
        if (!cJSON_IsString(stamp)) {
            json_refuse(reader, "stamps", "must hold strings");
        } else if (strlen(stamp->valuestring) < sizeof next->text) {
            COPY_TEXT(next->text, stamp->valuestring);
            next++;
        }
    }
}

bool work_request_decode(const cJSON *json, struct work_request *request, struct error *error) {
    struct json_reader reader = {json, error, false};
    *request = (struct work_request){0};
    json_worker(&reader, request->worker);
    read_algos(&reader, request);
    if (json_has(&reader, "speeds"))
        read_speeds(&reader, request);
    if (json_has(&reader, "after_job"))
        json_text(&reader, "after_job", request->after_job, sizeof request->after_job);
    if (json_has(&reader, "wait_seconds"))
        request->wait_seconds = json_real(&reader, "wait_seconds", 0, WAIT_SECONDS_MAX);
    if (json_has(&reader, "stamps"))
        read_stamps(&reader, request);
    return !reader.failed;
}

cJSON *lease_encode(const struct lease *lease) {
    const struct lease_terms *terms = &lease->terms;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "lease", lease->id);
    cJSON_AddStringToObject(json, "job", lease->job);
    cJSON_AddStringToObject(json, "algo", terms->algo->name);
    json_put_hex(json, "template", terms->template_bytes, terms->algo->template_size);
    json_put_hex(json, "start", terms->range.start, terms->algo->nonce_size);
    json_put_whole(json, "count", terms->range.count);
    json_put_whole(json, "stride", terms->range.stride);
    json_put_hex(json, "target", terms->target, terms->algo->hash_size);
    json_put_whole(json, "difficulty", terms->difficulty);
    cJSON_AddBoolToObject(json, "exact", terms->exact);
    if (terms->until_solved)
        cJSON_AddTrueToObject(json, "until_solved");
    cJSON_AddNumberToObject(json, "expires_in_seconds", lease->expires_in_seconds);
    if (*lease->stamp.text)
        cJSON_AddStringToObject(json, "stamp", lease->stamp.text);
    return json;
}

bool lease_decode(const cJSON *json, struct lease *lease, struct error *error) {
    struct json_reader reader = {json, error, false};
    *lease = (struct lease){0};
    struct lease_terms *terms = &lease->terms;
    json_text(&reader, "lease", lease->id, sizeof lease->id);
    json_text(&reader, "job", lease->job, sizeof lease->job);
    const struct algo *algo = terms->algo = json_algo(&reader);
    if (!algo)
        return false;
    json_template(&reader, algo, terms->template_bytes);
    json_hex(&reader, "start", terms->range.start, algo->nonce_size);
    terms->range.count = json_whole(&reader, "count", 1, RANGE_MAX);
    terms->range.stride = json_whole(&reader, "stride", 1, UINT64_MAX);
    json_hex(&reader, "target", terms->target, algo->hash_size);
    terms->difficulty = json_whole(&reader, "difficulty", 1, UINT64_MAX);
    terms->exact = json_bool(&reader, "exact");
    terms->until_solved = json_has(&reader, "until_solved") && json_bool(&reader, "until_solved");
    lease->expires_in_seconds = json_real(&reader, "expires_in_seconds", 0, 1e9);
    if (json_has(&reader, "stamp"))
        json_text(&reader, "stamp", lease->stamp.text, sizeof lease->stamp.text);
    return !reader.failed && range_check(&terms->range, algo, error);
}

const char *work_idle_cause(const cJSON *answer) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(answer, "idle"));
}

bool work_is_paused(const char *cause) {
    return cause && (strcmp(cause, "paused") == 0 || strcmp(cause, "stopped") == 0);
}
