// The upstreams, as they are now.
#include "common/clock.h"
#include "server/http/query.h"
#include "server/http/router.h"

static cJSON *describe(const struct upstream *upstream, const struct coordinator_status *status) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "name", upstream_name(upstream));
    cJSON_AddStringToObject(json, "kind", upstream->kind->name);
    cJSON_AddBoolToObject(json, "worthless", upstream->kind->worthless);
    json_put_text_or_null(json, "network", upstream->network.name);
    cJSON_AddStringToObject(json, "state", upstream_state_names[upstream->state]);
    cJSON_AddStringToObject(json, "since", time_text(upstream->since).text);
    json_put_text_or_null(json, "cause", upstream->cause.message);
    json_put_text_or_null(json, "warning", upstream->warning.message);
    cJSON_AddBoolToObject(json, "mined", upstream == status->mined);
    if (upstream == status->mined)
        cJSON_AddStringToObject(json, "job", job_id_text(status->mining.id).text);
    if (upstream->job.height)
        cJSON_AddNumberToObject(json, "height", (double)upstream->job.height);
    if (upstream_has_job(upstream)) {
        cJSON_AddStringToObject(json, "difficulty", upstream->job.difficulty.decimal);
        cJSON_AddNumberToObject(json, "job_age_seconds", clock_steady() - upstream->job_arrived);
    }
    if (!upstream->kind->chain) {
        cJSON *totals = cJSON_AddObjectToObject(json, "forwarded");
        for (int i = 0; i < FORWARD_STATUSES; i++)
            cJSON_AddNumberToObject(totals, forward_status_names[i],
                                    (double)upstream->forwarded[i]);
    }
    return json;
}

cJSON *describe_upstreams(const struct coordinator *coordinator) {
    struct coordinator_status status = coordinator_status(coordinator);
    cJSON *list = cJSON_CreateArray();
    for (const struct upstream *const *next = coordinator_upstreams(coordinator); *next; next++)
        cJSON_AddItemToArray(list, describe(*next, &status));
    return list;
}

void route_upstreams(struct http_request *request) {
    struct query query;
    uint64_t place;
    if (!query_parse(request, PARAMETERS_PAGE, &query) || !query_cursor(request, &query, &place))
        return;
    const struct upstream *const *all = coordinator_upstreams(request->service->coordinator);
    cJSON *json = cJSON_CreateObject(),
          *list = cJSON_AddArrayToObject(json, query.list = "upstreams");
    uint64_t past = place + (query.filter.limit ? query.filter.limit : UPSTREAMS_MAX), i = 0;
    for (; all[i] && i < past; i++)
        if (i >= place)
            cJSON_AddItemToArray(list, describe(all[i], &query.status));
    json_put_text_or_null(json, "next", all[i] ? decimal_text(i).text : "");
    query_reply(request, &query, json);
}
