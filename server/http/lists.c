// The routes that page through what is stored.
#include <math.h>
#include <stdlib.h>

#include "db/ecm/query.h"
#include "db/entries.h"
#include "server/http/query.h"
#include "server/http/router.h"

enum { DEFAULT_LIMIT = 100 };

// Whether somebody might pay from it.
static bool shows_what_is_due(const struct query *query) {
    const char *state = query->filter.state;
    return query->page == PAGE_BALANCES ||
           (query->page == PAGE_PAYOUTS && state && strcmp(state, "due") == 0);
}

static void check_books(struct db *db, const struct query *query) {
    struct error error;
    if (!balances_check(db, (struct holder){ALL_ACCOUNTS, query->filter.chain}, &error))
        db_fail(db, "%s", error.message);
}

static cJSON *build_page(struct db *db, const struct query *query) {
    cJSON *json = cJSON_CreateObject();
    if (shows_what_is_due(query) || query->page == PAGE_REPORT)
        check_books(db, query);
    query_page(db, query->page, &query->filter, json);
    if (query->page == PAGE_REPORT)
        json_put_text_or_null(json, "books_trouble", query->status.books_trouble.message);
    return json;
}

static cJSON *build_row(struct db *db, const struct query *query) {
    cJSON *page = build_page(db, query), *row = cJSON_DetachItemFromArray(page->child, 0);
    cJSON_Delete(page);
    if (row && query->page == PAGE_BATCHES) {
        query_page(db, PAGE_BATCH_LINES,
                   &(struct filter){.id = query->filter.id, .limit = BATCH_LINES_MAX}, row);
        cJSON_DeleteItemFromObjectCaseSensitive(row, "next");
    }
    return row;
}

static void put_progress(cJSON *job, struct ecm_progress progress) {
    const char *state = json_find(job, "state")->valuestring;
    if (strcmp(state, job_state_names[JOB_DONE]) == 0)
        progress = (struct ecm_progress){1, 0};
    else if (strcmp(state, job_state_names[JOB_RUNNING]) != 0 || isnan(progress.progress))
        progress = (struct ecm_progress){strtod(json_find(job, "searched")->valuestring, NULL) /
                                             strtod(json_find(job, "count")->valuestring, NULL),
                                         NAN};
    cJSON_AddNumberToObject(job, "progress", progress.progress);
    cJSON_AddNumberToObject(job, "seconds_left", progress.seconds_left); // NAN is written as null.
}

static cJSON *build_job(struct db *db, const struct query *query) {
    struct query of_job = *query;
    of_job.page = PAGE_JOBS;
    cJSON *job = query->filter.job ? build_row(db, &of_job) : NULL;
    if (!job)
        return NULL;
    bool factors = query_ecm_job(db, query->filter.job, job);
    if (factors)
        put_progress(job, query->progress);
    query_page(db, factors ? PAGE_FACTORS : PAGE_SOLUTIONS, &query->filter, job);
    return job;
}

struct list {
    enum page page;
    unsigned parameters;
    const char *const *states;
    bool whole; // Unless a limit is given, the page is as long as can be.
};

static bool check_list(const struct list *list, struct query *query, struct error *error) {
    struct filter *filter = &query->filter;
    unsigned state;
    if (filter->state && list->states) {
        if (!choice_parse(filter->state, list->states, &state, error))
            return fail(error, "state %s", error->message);
        filter->state = list->states[state];
    }
    query->page = list->page;
    query->of_history = list->page == PAGE_SHARES;
    query->list = query_page_name(list->page);
    if (!(query->given & PARAMETER_TO))
        filter->to = INT64_MAX;
    if (!filter->limit)
        filter->limit = list->whole || query->csv ? PAGE_LIMIT_MAX : DEFAULT_LIMIT;
    if (list->page == PAGE_ACCOUNTS && !filter->chain)
        filter->chain = query->status.usual_chain;
    return true;
}

static void answer_list(struct http_request *request, const struct list *list,
                        query_builder *build) {
    struct query query;
    struct error error;
    unsigned allowed = list->parameters | PARAMETERS_PAGE | (list->states ? PARAMETER_STATE : 0);
    if (!query_parse(request, allowed, &query) || !query_cursor(request, &query, &(uint64_t){0}))
        return;
    if (!query.filter.job)
        query.filter.job = request->id;
    if (build == build_job)
        query.progress = coordinator_ecm_progress(request->service->coordinator, request->id);
    query.filter.printed = build == build_page && !query.csv;
    if (!check_list(list, &query, &error))
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "bad_request", "%s", error.message);
    else if (shows_what_is_due(&query) && *query.status.books_trouble.message)
        http_refuse(request, MHD_HTTP_CONFLICT, "conflict", "%s",
                    query.status.books_trouble.message);
    else
        query_answer(request, &query, build);
}

#define LIST(request, ...) answer_list(request, &(struct list){__VA_ARGS__}, build_page)

void route_shares(struct http_request *request) {
    LIST(request, PAGE_SHARES, PARAMETERS_WHO | PARAMETERS_PERIOD | PARAMETER_ALGO | PARAMETER_JOB);
}

void route_blocks(struct http_request *request) {
    LIST(request, PAGE_BLOCKS, PARAMETERS_WHO | PARAMETERS_PERIOD | PARAMETER_ALGO,
         block_state_names);
}

void route_jobs(struct http_request *request) {
    static const char *const states[] = {"running", "done", "cancelled", NULL};
    LIST(request, PAGE_JOBS, 0, states);
}

void route_alerts(struct http_request *request) {
    static const char *const states[] = {"open", "ended", NULL};
    LIST(request, PAGE_ALERTS, PARAMETER_KIND | PARAMETER_WORKER | PARAMETERS_PERIOD, states);
}

void route_accounts(struct http_request *request) {
    LIST(request, PAGE_ACCOUNTS, PARAMETER_CHAIN, .whole = true);
}

void route_tokens(struct http_request *request) {
    LIST(request, PAGE_TOKENS, PARAMETER_ACCOUNT, .whole = true);
}

void route_payouts(struct http_request *request) {
    static const char *const states[] = {"due", "paid", "kept", "fee", NULL};
    LIST(request, PAGE_PAYOUTS,
         PARAMETER_ACCOUNT | PARAMETER_CHAIN | PARAMETER_BLOCK | PARAMETERS_PERIOD, states);
}

void route_balances(struct http_request *request) {
    LIST(request, PAGE_BALANCES, PARAMETER_ACCOUNT | PARAMETER_CHAIN, .whole = true);
}

void route_payments(struct http_request *request) {
    static const char *const states[] = {"paid", "cost", "void", NULL};
    LIST(request, PAGE_PAYMENTS, PARAMETER_ACCOUNT | PARAMETER_CHAIN | PARAMETERS_PERIOD, states);
}

void route_payment_batches(struct http_request *request) {
    static const char *const states[] = {"open", "paid", "cancelled", "void", NULL};
    LIST(request, PAGE_BATCHES, PARAMETER_CHAIN, states);
}

void route_entries(struct http_request *request) {
    LIST(request, PAGE_ENTRIES,
         PARAMETER_ACCOUNT | PARAMETER_CHAIN | PARAMETER_BLOCK | PARAMETERS_PERIOD);
}

void route_report(struct http_request *request) {
    LIST(request, PAGE_REPORT, PARAMETER_ACCOUNT | PARAMETER_CHAIN | PARAMETERS_PERIOD,
         .whole = true);
}

void route_stored_job(struct http_request *request) {
    answer_list(request, &(struct list){PAGE_SOLUTIONS, PARAMETERS_OF_A_JOB, .whole = true},
                build_job);
}

void answer_with_row(struct http_request *request, int64_t id) {
    struct query query = {
        .page = request->page,
        .filter = {.id = id,
                   .chain = *request->chain ? request->chain : NULL,
                   .to = INT64_MAX,
                   .limit = 1},
    };
    query_answer(request, &query, build_row);
}
