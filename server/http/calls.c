// The routes that call the coordinator, and how its answers are put in HTTP.
#include "server/http/calls.h"

#include "common/memory.h"
#include "server/http/query.h"
#include "server/http/router.h"

static void answer_unavailable(void *request, const char *cause) {
    query_fail(request, cause);
}

static void answer_refused(void *request, enum refusal refusal, const char *cause) {
    static const struct {
        unsigned status;
        const char *code;
    } answers[] = {
        [REFUSAL_INVALID] = {MHD_HTTP_BAD_REQUEST, "bad_request"},
        [REFUSAL_FORBIDDEN] = {MHD_HTTP_FORBIDDEN, "forbidden"},
        [REFUSAL_UNKNOWN] = {MHD_HTTP_NOT_FOUND, "not_found"},
        [REFUSAL_CONFLICT] = {MHD_HTTP_CONFLICT, "conflict"},
        [REFUSAL_TOO_MANY] = {MHD_HTTP_TOO_MANY_REQUESTS, "too_many"},
        [REFUSAL_UNAVAILABLE] = {MHD_HTTP_SERVICE_UNAVAILABLE, "unavailable"},
    };
    http_refuse(request, answers[refusal].status, answers[refusal].code, "%s", cause);
}

static bool is_connected(void *request) {
    return http_connected(request);
}

static void answer_lease(void *request, const struct lease *lease) {
    http_reply(request, MHD_HTTP_OK, lease_encode(lease));
}

static void answer_nothing(void *request) {
    http_send(request, MHD_HTTP_NO_CONTENT, "");
}

static void reply_with_field(void *request, unsigned status, const char *key, const char *text) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, key, text);
    http_reply(request, status, json);
}

static void answer_idle(void *request, const char *cause) {
    reply_with_field(request, MHD_HTTP_OK, "idle", cause);
}

static void answer_judged(void *request, const enum claim_status *statuses, size_t count) {
    http_reply(request, MHD_HTTP_OK, claim_results_encode(statuses, count));
}

static void answer_posted(void *context, int64_t job, bool stored) {
    struct http_request *request = context;
    request->id = job;
    if (stored && request->wait_seconds > 0)
        coordinator_await_job(request->service->coordinator, job, request->wait_seconds,
                              caller_of(request));
    else
        reply_with_field(request, stored ? MHD_HTTP_CREATED : MHD_HTTP_ACCEPTED, "job",
                         job_id_text(job).text);
}

static void answer_job(void *request) {
    route_stored_job(request);
}

static void answer_saved(void *request, int64_t id) {
    answer_with_row(request, id);
}

static void answer_controlled(void *request, size_t workers) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddNumberToObject(json, "workers", (double)workers);
    http_reply(request, MHD_HTTP_OK, json);
}

static void answer_token(void *request, const struct new_token *token) {
    cJSON *json = cJSON_CreateObject();
    json_put_whole(json, "id", (uint64_t)token->id);
    cJSON_AddStringToObject(json, "account", token->account);
    cJSON_AddStringToObject(json, "role", role_names[token->role]);
    cJSON_AddStringToObject(json, "token", token->secret);
    http_reply(request, MHD_HTTP_CREATED, json);
}

static void answer_batch(void *request, const struct curve_batch *batch) {
    http_reply(request, MHD_HTTP_OK, curve_batch_encode(batch));
}

static void answer_batch_heard(void *request, const struct batch_answer *answer) {
    http_reply(request, MHD_HTTP_OK, batch_answer_encode(answer));
}

struct caller caller_of(struct http_request *request) {
    static const struct caller_functions functions = {
        .unavailable = answer_unavailable,
        .refused = answer_refused,
        .connected = is_connected,
        .lease = answer_lease,
        .carry_on = answer_nothing,
        .idle = answer_idle,
        .judged = answer_judged,
        .done = answer_nothing,
        .posted = answer_posted,
        .show_job = answer_job,
        .saved = answer_saved,
        .controlled = answer_controlled,
        .token_made = answer_token,
        .batch = answer_batch,
        .batch_heard = answer_batch_heard,
    };
    return (struct caller){request, &functions, request->principal};
}

void with_body(struct http_request *request, body_handler *handle) {
    struct error error;
    cJSON *body = json_parse(request->body ? request->body : "", request->body_size, &error);
    if (!body)
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "bad_json", "%s", error.message);
    else if (!handle(request->service->coordinator, body, caller_of(request), &error))
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "bad_request", "%s", error.message);
    cJSON_Delete(body);
}

static bool call_work(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                      struct error *error) {
    struct work_request work;
    if (!work_request_decode(body, &work, error))
        return false;
    coordinator_work(coordinator, &work, caller);
    return true;
}

static bool call_claim(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                       struct error *error) {
    struct claims claims;
    return claims_decode(body, &claims, error) &&
           coordinator_claim(coordinator, &claims, caller, error);
}

static bool call_report(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                        struct error *error) {
    struct report report;
    if (!report_decode(body, &report, error))
        return false;
    coordinator_report(coordinator, &report, caller);
    return true;
}

static bool call_control(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                         struct error *error) {
    struct control_request control;
    if (!control_decode(body, &control, error))
        return false;
    coordinator_control(coordinator, &control, caller);
    return true;
}

static bool call_deal(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                      struct error *error) {
    struct batch_request request;
    if (!batch_request_decode(body, &request, error))
        return false;
    coordinator_deal(coordinator, &request, caller);
    return true;
}

static bool call_advance(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                         struct error *error) {
    struct batch_progress progress;
    if (!batch_progress_decode(body, &progress, error))
        return false;
    coordinator_advance(coordinator, &progress, caller);
    return true;
}

static bool call_take_results(struct coordinator *coordinator, const cJSON *body,
                              struct caller caller, struct error *error) {
    struct batch_results results;
    bool taken = batch_results_decode(body, &results, error) &&
                 coordinator_take_results(coordinator, &results, caller, error);
    batch_results_destroy(&results);
    return taken;
}

static bool call_post_order(struct coordinator *coordinator, const cJSON *body,
                            struct caller caller, struct error *error) {
    struct order order;
    if (!order_decode(body, &order, error))
        return false;
    coordinator_post_order(coordinator, &order, caller);
    return true;
}

static bool call_post_job(struct coordinator *coordinator, const cJSON *body, struct caller caller,
                          struct error *error) {
    if (order_is_meant(body))
        return call_post_order(coordinator, body, caller, error);
    struct job job;
    if (!job_decode(body, &job, error))
        return false;
    coordinator_post_job(coordinator, &job, caller);
    return true;
}

void fill_in_chain(const struct coordinator *coordinator, char chain[CHAIN_NAME_MAX]) {
    if (!*chain)
        snprintf(chain, CHAIN_NAME_MAX, "%s", coordinator_usual_chain(coordinator));
}

static bool call_put_account(struct coordinator *coordinator, const cJSON *body,
                             struct caller caller, struct error *error) {
    struct http_request *request = caller.context;
    struct account_request account;
    if (!account_request_decode(body, &account, error))
        return false;
    fill_in_chain(coordinator, account.chain);
    COPY_TEXT(request->chain, account.chain);
    return coordinator_put_account(coordinator, &account, caller, error);
}

static bool call_make_token(struct coordinator *coordinator, const cJSON *body,
                            struct caller caller, struct error *error) {
    struct account_request account;
    if (!token_request_decode(body, &account, error))
        return false;
    fill_in_chain(coordinator, account.chain);
    return coordinator_make_token(coordinator, &account, caller, error);
}

bool has_no_parameters(struct http_request *request) {
    return query_parse(request, 0, &(struct query){0});
}

void route_work(struct http_request *request) {
    with_body(request, call_work);
}

void route_claims(struct http_request *request) {
    with_body(request, call_claim);
}

void route_reports(struct http_request *request) {
    with_body(request, call_report);
}

void route_batches(struct http_request *request) {
    with_body(request, call_deal);
}

void route_progress(struct http_request *request) {
    with_body(request, call_advance);
}

void route_results(struct http_request *request) {
    with_body(request, call_take_results);
}

void route_control(struct http_request *request) {
    if (has_no_parameters(request))
        with_body(request, call_control);
}

void route_post_job(struct http_request *request) {
    struct query query;
    if (!query_parse(request, PARAMETER_WAIT, &query))
        return;
    request->wait_seconds = query.wait_seconds;
    with_body(request, call_post_job);
}

void route_job(struct http_request *request) {
    struct query query;
    if (!query_parse(request, PARAMETERS_OF_A_JOB, &query))
        return;
    if (query.wait_seconds > 0)
        coordinator_await_job(request->service->coordinator, request->id, query.wait_seconds,
                              caller_of(request));
    else
        route_stored_job(request);
}

void route_cancel_job(struct http_request *request) {
    if (has_no_parameters(request))
        coordinator_cancel_job(request->service->coordinator, request->id, caller_of(request));
}

void route_put_account(struct http_request *request) {
    request->page = PAGE_ACCOUNTS;
    if (has_no_parameters(request))
        with_body(request, call_put_account);
}

void route_make_token(struct http_request *request) {
    if (has_no_parameters(request))
        with_body(request, call_make_token);
}

void route_revoke_token(struct http_request *request) {
    request->page = PAGE_TOKENS;
    if (has_no_parameters(request))
        coordinator_revoke_token(request->service->coordinator, request->id, caller_of(request));
}

void route_test_alert(struct http_request *request) {
    request->page = PAGE_ALERTS;
    if (has_no_parameters(request))
        coordinator_test_alert(request->service->coordinator, caller_of(request));
}
