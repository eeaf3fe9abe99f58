// The routes that give hashrates and duty cycles. All go through estimate_worker().
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/program.h"
#include "server/http/query.h"
#include "server/http/routes.h"
#include "server/pool/estimate.h"

enum {
    WINDOW_SECONDS = 600,
    SERIES_SECONDS = 3600,
    STEP_SECONDS = 60,
    DEFAULT_POINTS_MAX = 360,
    POINTS_MAX = 10000,
    ONLINE_SECONDS = 45, // A worker is heard from at least at each long poll.
};

static int64_t step_of(const struct query *query) {
    return (int64_t)query->step_seconds * MICROSECONDS;
}

static size_t point_count(const struct query *query) {
    int64_t span = MAX(query->filter.to - query->filter.from, 0);
    return (size_t)((span + step_of(query) - 1) / step_of(query));
}

// Adds one worker to an estimate for each step of the query's period.
static void estimate_worker(struct db *db, const struct query *query,
                            const struct worker_row *worker, struct estimate *estimates) {
    const struct filter *filter = &query->filter;
    if (worker->last_seen < filter->from)
        return;
    size_t points = point_count(query);
    struct tally *tallies = allocate((points + 1) * sizeof *tallies);
    query_tallies(db, worker->id, filter, step_of(query), tallies);
    int64_t opened = query_first_seen(db); // A new pool has its true rate from the start.
    for (size_t i = 0; i < points; i++) {
        int64_t from = filter->from + (int64_t)i * step_of(query);
        estimate_add(&estimates[i], &tallies[i], MAX(from, opened),
                     MIN(from + step_of(query), filter->to));
    }
    free(tallies);
}

static void put_estimate(cJSON *json, const struct estimate *estimate) {
    cJSON_AddNumberToObject(json, "hashrate", estimate->proven);
    struct interval interval = estimate_interval(estimate);
    cJSON *bounds = cJSON_AddObjectToObject(json, "hashrate_interval");
    cJSON_AddNumberToObject(bounds, "low", interval.low);
    cJSON_AddNumberToObject(bounds, "high", interval.high); // NAN is written as null.
    cJSON_AddNumberToObject(json, "reported_hashrate", estimate->reported);
    cJSON_AddNumberToObject(json, "duty_cycle",
                            estimate_fraction(estimate, estimate->seconds.busy));
    cJSON *idle = cJSON_AddObjectToObject(json, "idle");
    for (int cause = 0; cause < IDLE_CAUSES; cause++)
        cJSON_AddNumberToObject(idle, idle_cause_names[cause],
                                estimate_fraction(estimate, estimate->seconds.idle[cause]));
}

static bool is_online(const struct query *query, const struct worker_row *worker) {
    return query->now - worker->last_seen < ONLINE_SECONDS * MICROSECONDS;
}

static cJSON *begin_reply(const struct query *query, const char *step_name) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "algo", query->filter.algo->name);
    cJSON_AddNumberToObject(json, step_name, (double)query->step_seconds);
    return json;
}

static cJSON *build_pool(struct db *db, const struct query *query) {
    struct estimate estimate = {0};
    struct worker_row worker;
    int online = 0;
    for (sqlite3_stmt *rows = query_workers(db, &query->filter);
         query_workers_next(db, rows, &worker);) {
        estimate_worker(db, query, &worker, &estimate);
        online += is_online(query, &worker);
    }
    cJSON *json = begin_reply(query, "window_seconds");
    put_estimate(json, &estimate);
    cJSON_AddItemToObject(json, "shares", query_claim_totals(db, 0));
    cJSON_AddNumberToObject(json, "blocks", (double)query_block_count(db));
    cJSON_AddNumberToObject(json, "workers_online", online);
    cJSON_AddNumberToObject(json, "jobs_running", (double)query->status.posted_jobs);
    cJSON_AddItemToObject(json, "upstream", cJSON_Duplicate(query->upstream, true));
    cJSON_AddStringToObject(json, "started", time_text(query->status.started).text);
    cJSON_AddStringToObject(json, "version", ADIT_VERSION);
    return json;
}

static void put_worker(cJSON *json, struct db *db, const struct query *query,
                       const struct worker_row *worker) {
    cJSON_AddStringToObject(json, "name", worker->name);
    cJSON_AddStringToObject(json, "host", worker->host);
    cJSON_AddStringToObject(json, "account", worker->account);
    cJSON_AddItemToObject(
        json, "device", *worker->device ? cJSON_CreateString(worker->device) : cJSON_CreateNull());
    cJSON_AddBoolToObject(json, "online", is_online(query, worker));
    struct estimate estimate = {0};
    estimate_worker(db, query, worker, &estimate);
    put_estimate(json, &estimate);
    cJSON_AddItemToObject(json, "shares", query_claim_totals(db, worker->id));
    cJSON_AddStringToObject(json, "first_seen", time_text(worker->first_seen).text);
    cJSON_AddStringToObject(json, "last_seen", time_text(worker->last_seen).text);
}

static cJSON *build_workers(struct db *db, const struct query *query) {
    cJSON *json = begin_reply(query, "window_seconds");
    cJSON *workers = cJSON_AddArrayToObject(json, "workers");
    uint64_t room = query->filter.limit ? query->filter.limit : PAGE_LIMIT_MAX;
    char last[WORKER_NAME_MAX] = "";
    struct worker_row worker;
    bool more;
    sqlite3_stmt *rows = query_workers(db, &query->filter);
    for (; (more = query_workers_next(db, rows, &worker)) && room > 0; room--) {
        put_worker(json_append_object(workers), db, query, &worker);
        COPY_TEXT(last, worker.name);
    }
    sqlite3_reset(rows);
    cJSON_AddItemToObject(json, "next", more ? cJSON_CreateString(last) : cJSON_CreateNull());
    return json;
}

static cJSON *build_series(struct db *db, const struct query *query) {
    size_t count = point_count(query);
    struct estimate *estimates = allocate((count + 1) * sizeof *estimates);
    struct worker_row worker;
    for (sqlite3_stmt *rows = query_workers(db, &query->filter);
         query_workers_next(db, rows, &worker);)
        estimate_worker(db, query, &worker, estimates);

    cJSON *json = begin_reply(query, "step_seconds");
    cJSON *points = cJSON_AddArrayToObject(json, "points");
    for (size_t i = 0; i < count; i++) {
        cJSON *point = json_append_object(points);
        int64_t from = query->filter.from + (int64_t)i * step_of(query);
        cJSON_AddStringToObject(point, "time", time_text(from).text);
        put_estimate(point, &estimates[i]);
        cJSON_AddNumberToObject(point, "shares", estimates[i].shares);
    }
    free(estimates);
    return json;
}

static bool parse_rate_query(struct http_request *request, unsigned allowed, struct query *query) {
    if (!query_parse(request, allowed | PARAMETER_ALGO, query))
        return false;
    if (!query->filter.algo)
        query->filter.algo = query->status.algo;
    if (!(query->given & PARAMETER_TO) || query->filter.to > query->now)
        query->filter.to = query->now;
    return true;
}

// A window is a series of one step that ends now.
static void answer_window(struct http_request *request, unsigned allowed, query_builder *build) {
    struct query query;
    if (!parse_rate_query(request, allowed | PARAMETER_WINDOW, &query))
        return;
    query.step_seconds = query.window_seconds ? query.window_seconds : WINDOW_SECONDS;
    query.filter.from = query.now - step_of(&query);
    if (build == build_pool)
        query.upstream = describe_leading_upstream(request->service->coordinator);
    query_answer(request, &query, build);
}

void route_pool(struct http_request *request) {
    answer_window(request, 0, build_pool);
}

void route_workers(struct http_request *request) {
    answer_window(request, PARAMETERS_WHO | PARAMETERS_PAGE, build_workers);
}

void route_hashrate(struct http_request *request) {
    struct query query;
    if (!parse_rate_query(request, PARAMETERS_WHO | PARAMETERS_PERIOD | PARAMETER_STEP, &query))
        return;
    if (!(query.given & PARAMETER_FROM))
        query.filter.from =
            MAX(query.filter.to - MAX(SERIES_SECONDS * MICROSECONDS, step_of(&query)), 0);
    if (!query.step_seconds)
        for (query.step_seconds = STEP_SECONDS; point_count(&query) > DEFAULT_POINTS_MAX;)
            query.step_seconds *= 2;
    if (point_count(&query) > POINTS_MAX)
        http_refuse(request, MHD_HTTP_BAD_REQUEST, "bad_request",
                    "step is too small: it would make more than %d points", POINTS_MAX);
    else
        query_answer(request, &query, build_series);
}
