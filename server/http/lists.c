// The routes that page through what is stored.
#include "server/http/query.h"
#include "server/http/routes.h"

enum { DEFAULT_LIMIT = 100 };

static cJSON *build_page(struct db *db, enum page page, const struct filter *filter) {
    cJSON *json = cJSON_CreateObject();
    query_page(db, page, filter, json);
    return json;
}

static cJSON *build_shares(struct db *db, const struct query *query) {
    return build_page(db, PAGE_SHARES, &query->filter);
}

static cJSON *build_blocks(struct db *db, const struct query *query) {
    return build_page(db, PAGE_BLOCKS, &query->filter);
}

static cJSON *build_jobs(struct db *db, const struct query *query) {
    return build_page(db, PAGE_JOBS, &query->filter);
}

static cJSON *build_job(struct db *db, const struct query *query) {
    if (!query->filter.job)
        return NULL;
    cJSON *page = cJSON_CreateObject();
    cJSON *job = cJSON_DetachItemFromArray(query_page(db, PAGE_JOBS, &query->filter, page), 0);
    cJSON_Delete(page);
    if (job)
        query_page(db, PAGE_SOLUTIONS, &query->filter, job);
    return job;
}

static void list(struct http_request *request, unsigned allowed, uint64_t default_limit,
                 query_builder *build) {
    struct query query;
    struct error error;
    uint64_t position;
    if (!query_parse(request, allowed | PARAMETERS_PAGE, &query))
        return;
    struct filter *filter = &query.filter;
    if (filter->cursor && !decimal_parse(filter->cursor, 0, INT64_MAX, &position, &error)) {
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "bad_request",
                    "cursor must be the \"next\" of an earlier page");
        return;
    }
    if (!(query.given & PARAMETER_TO))
        filter->to = INT64_MAX;
    if (!filter->limit)
        filter->limit = default_limit;
    if (!filter->job)
        filter->job = request->job;
    query_answer(request, &query, build);
}

void route_shares(struct http_request *request) {
    list(request, PARAMETERS_WHO | PARAMETERS_PERIOD | PARAMETER_ALGO | PARAMETER_JOB,
         DEFAULT_LIMIT, build_shares);
}

void route_blocks(struct http_request *request) {
    list(request, PARAMETERS_WHO | PARAMETERS_PERIOD | PARAMETER_ALGO, DEFAULT_LIMIT, build_blocks);
}

void route_jobs(struct http_request *request) {
    list(request, PARAMETER_STATE, DEFAULT_LIMIT, build_jobs);
}

void route_stored_job(struct http_request *request) {
    list(request, PARAMETERS_OF_A_JOB, PAGE_LIMIT_MAX, build_job);
}
