// The routes of posted jobs.
#include <math.h>
#include <stdlib.h>

#include "db/ecm/query.h"
#include "server/http/lists.h"
#include "server/http/replies.h"

static double stored_fraction(const cJSON *job) {
    double count = strtod(json_find(job, "count")->valuestring, NULL);
    return count > 0 ? strtod(json_find(job, "searched")->valuestring, NULL) / count : 0;
}

// NAN is written as null. Nobody can tell how long a search has left, only its present size.
static void put_progress(cJSON *job, struct ecm_progress progress) {
    const char *state = json_find(job, "state")->valuestring;
    bool done = strcmp(state, job_state_names[JOB_DONE]) == 0;
    if (strcmp(state, job_state_names[JOB_RUNNING]) != 0 || isnan(progress.progress))
        progress = (struct ecm_progress){done ? 1 : stored_fraction(job), NAN};
    cJSON *search = cJSON_GetObjectItemCaseSensitive(job, "search");
    if (cJSON_IsObject(search)) {
        cJSON_AddNumberToObject(search, "seconds_to_next", progress.seconds_left);
        progress.seconds_left = NAN;
    }
    cJSON_AddNumberToObject(job, "progress", progress.progress);
    cJSON_AddNumberToObject(job, "seconds_left", done ? 0 : progress.seconds_left);
}

static cJSON *build_job(struct db *db, const struct query *query) {
    struct query of_job = *query;
    of_job.page = PAGE_JOBS;
    cJSON *job = query->filter.job ? list_build_row(db, &of_job) : NULL;
    if (!job)
        return NULL;
    bool factors = query_ecm_job(db, query->filter.job, job);
    if (factors)
        put_progress(job, query->progress);
    query_page(db, factors ? PAGE_FACTORS : PAGE_SOLUTIONS, &query->filter, job);
    return job;
}

static void send_job(struct http_request *request, struct query *query) {
    if (!list_prepare(request, query))
        return;
    query->filter.job = request->id;
    query->progress = coordinator_ecm_progress(request->service->coordinator, request->id);
    query_answer(request, query, build_job);
}

// The query string is read afresh, as the one that was read before the wait is gone.
static void on_job_stored(void *context, const struct reply *reply) {
    struct http_request *request = context;
    struct query query;
    if (reply->kind != REPLY_SAVED)
        http_send_reply(request, reply);
    else if (query_parse(request, request->route->parameters, &query))
        send_job(request, &query);
}

static void await_job(struct http_request *request) {
    coordinator_await_job(request->service->coordinator, request->id, request->wait_seconds,
                          (struct reply_to){on_job_stored, request});
}

// If the reply has an id the job is running, even if it is not stored yet.
static void on_posted(void *context, const struct reply *reply) {
    struct http_request *request = context;
    bool stored = reply->kind == REPLY_SAVED;
    request->id = reply->id;
    request->has_posted_job = reply->id;
    if (!request->has_posted_job) {
        http_send_reply(request, reply);
    } else if (stored && request->wait_seconds > 0) {
        await_job(request);
    } else {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddStringToObject(json, "job", job_id_text(reply->id).text);
        http_send_json(request, stored ? MHD_HTTP_CREATED : MHD_HTTP_ACCEPTED, json);
    }
}

static bool post_ecm_job(struct http_request *request, const cJSON *body, struct error *error) {
    struct ecm_job_request job;
    if (!ecm_job_request_decode(body, &job, error))
        return false;
    coordinator_post_ecm_job(request->service->coordinator, &job,
                             (struct reply_to){on_posted, request});
    return true;
}

static bool post_job(struct http_request *request, const cJSON *body, struct error *error) {
    if (json_is_ecm_job(body))
        return post_ecm_job(request, body, error);
    struct job job;
    if (!job_decode(body, &job, error))
        return false;
    coordinator_post_job(request->service->coordinator, &job,
                         (struct reply_to){on_posted, request});
    return true;
}

static void get_job(struct http_request *request, struct query *query) {
    if (request->wait_seconds > 0)
        await_job(request);
    else
        send_job(request, query);
}

static void cancel_job(struct http_request *request, struct query *query) {
    coordinator_cancel_job(request->service->coordinator, request->id,
                           (struct reply_to){on_job_stored, request});
}

static const char *const states[] = {"running", "done", "cancelled", NULL};

// A job is shown with its solutions.
#define ONE_JOB .page = PAGE_SOLUTIONS, .lists_all = true

const struct route job_routes[] = {
    {"POST", "/v1/jobs", ACCESS_ADMIN, PARAMETER_WAIT, .handle_body = post_job, ONE_JOB},
    {"GET", "/v1/jobs", ACCESS_READ, PARAMETERS_PAGE | PARAMETER_STATE, list_rows,
     .page = PAGE_JOBS, .states = states},
    {"GET", "/v1/jobs/{job}", ACCESS_READ, PARAMETERS_PAGE | PARAMETER_WAIT, get_job, ONE_JOB},
    {"DELETE", "/v1/jobs/{job}", ACCESS_ADMIN, PARAMETERS_NONE, cancel_job, ONE_JOB},
    {0},
};
