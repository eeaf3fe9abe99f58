#include "proto/claims.h"

const char *const claim_status_names[CLAIM_STATUSES + 1] = {
    "accepted", "duplicate", "stale", "low_difficulty", "out_of_range", "unknown_lease",
};

cJSON *claims_encode(const struct claims *claims) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "lease", claims->lease);
    cJSON *offsets = cJSON_AddArrayToObject(json, "offsets");
    for (size_t i = 0; i < claims->count; i++)
        cJSON_AddItemToArray(offsets, cJSON_CreateString(decimal_text(claims->offsets[i]).text));
    if (claims->has_searched)
        json_put_whole(json, "searched", claims->searched);
    if (claims->release)
        cJSON_AddTrueToObject(json, "release");
    return json;
}

bool claims_decode(const cJSON *json, struct claims *claims, struct error *error) {
    struct json_reader reader = {json, error, false};
    claims->lease = json_string(&reader, "lease");
    claims->has_searched = json_has(&reader, "searched");
    claims->searched = claims->has_searched ? json_whole(&reader, "searched", 0, RANGE_MAX) : 0;
    claims->release = json_has(&reader, "release") && json_bool(&reader, "release");
    claims->count = 0;
    if (json_has(&reader, "offsets") || !(claims->has_searched || claims->release)) {
        const cJSON *offset, *offsets = json_array(&reader, "offsets", CLAIMS_MAX);
        cJSON_ArrayForEach (offset, offsets)
            claims->offsets[claims->count++] =
                json_whole_item(&reader, offset, "each of offsets", 0, UINT64_MAX);
    }
    return !reader.failed;
}

cJSON *claim_results_encode(const enum claim_status *statuses, size_t count) {
    cJSON *json = cJSON_CreateObject();
    cJSON *results = cJSON_AddArrayToObject(json, "results");
    for (size_t i = 0; i < count; i++)
        cJSON_AddStringToObject(json_append_object(results), "status",
                                claim_status_names[statuses[i]]);
    return json;
}

bool claim_results_decode(const cJSON *json, enum claim_status *statuses, size_t count,
                          struct error *error) {
    struct json_reader reader = {json, error, false};
    const cJSON *results = json_array(&reader, "results", CLAIMS_MAX);
    if ((size_t)cJSON_GetArraySize(results) != count)
        json_refuse(&reader, "results", "must have one item for each offset");
    if (reader.failed)
        return false;
    cJSON_ArrayForEach (reader.object, results)
        *statuses++ = json_choice(&reader, "status", claim_status_names);
    return !reader.failed;
}
