#include "server/http/router.h"

#include <string.h>

#include "common/memory.h"

static void route_health(struct http_request *request) {
    http_send(request, MHD_HTTP_OK, "{\"status\":\"ok\"}");
}

static const struct route routes[] = {
    {"POST", "/v1/claims", ACCESS_WORK, route_claims},
    {"POST", "/v1/work", ACCESS_WORK, route_work},
    {"POST", "/v1/reports", ACCESS_WORK, route_reports},
    {"POST", "/v1/ecm/batches", ACCESS_WORK, route_batches},
    {"POST", "/v1/ecm/progress", ACCESS_WORK, route_progress},
    {"POST", "/v1/ecm/results", ACCESS_WORK, route_results},
    {"POST", "/v1/jobs", ACCESS_ADMIN, route_post_job},
    {"GET", "/v1/jobs", ACCESS_READ, route_jobs},
    {"GET", "/v1/jobs/{job}", ACCESS_READ, route_job},
    {"DELETE", "/v1/jobs/{job}", ACCESS_ADMIN, route_cancel_job},
    {"GET", "/v1/jobs/{job}/residues", ACCESS_READ, route_residues},
    {"GET", "/v1/pool", ACCESS_READ, route_pool},
    {"GET", "/v1/workers", ACCESS_READ, route_workers},
    {"POST", "/v1/controls", ACCESS_ADMIN, route_control},
    {"GET", "/v1/hashrate", ACCESS_READ, route_hashrate},
    {"GET", "/v1/shares", ACCESS_READ, route_shares},
    {"GET", "/v1/blocks", ACCESS_READ, route_blocks},
    {"PATCH", "/v1/blocks/{block}", ACCESS_ADMIN, route_correct_reward},
    {"POST", "/v1/blocks/{block}/release", ACCESS_ADMIN, route_release_block},
    {"GET", "/v1/upstreams", ACCESS_READ, route_upstreams},
    {"GET", "/v1/alerts", ACCESS_READ, route_alerts},
    {"POST", "/v1/alerts/test", ACCESS_ADMIN, route_test_alert},
    {"GET", "/v1/accounts", ACCESS_READ, route_accounts},
    {"POST", "/v1/accounts", ACCESS_ADMIN, route_put_account},
    {"GET", "/v1/tokens", ACCESS_ADMIN, route_tokens},
    {"POST", "/v1/tokens", ACCESS_ADMIN, route_make_token},
    {"DELETE", "/v1/tokens/{token}", ACCESS_ADMIN, route_revoke_token},
    {"GET", "/v1/payouts", ACCESS_READ, route_payouts},
    {"GET", "/v1/proofs/{share}", ACCESS_READ, route_proofs},
    {"GET", "/v1/balances", ACCESS_READ, route_balances},
    {"GET", "/v1/payments", ACCESS_READ, route_payments},
    {"POST", "/v1/payments", ACCESS_ADMIN, route_pay},
    {"POST", "/v1/payments/{payment}/void", ACCESS_ADMIN, route_void_payment},
    {"POST", "/v1/costs", ACCESS_ADMIN, route_cost},
    {"POST", "/v1/adjustments", ACCESS_ADMIN, route_adjust},
    {"GET", "/v1/batches", ACCESS_READ, route_payment_batches},
    {"POST", "/v1/batches", ACCESS_ADMIN, route_export_batch},
    {"POST", "/v1/batches/paid", ACCESS_ADMIN, route_record_batch},
    {"POST", "/v1/batches/cancel", ACCESS_ADMIN, route_cancel_batch},
    {"POST", "/v1/batches/{batch}/cancel", ACCESS_ADMIN, route_cancel_batch_by_id},
    {"GET", "/v1/entries", ACCESS_READ, route_entries},
    {"GET", "/v1/report", ACCESS_READ, route_report},
    {"GET", "/v1/chains", ACCESS_READ, route_chains},
    {"POST", "/v1/ledger/confirm", ACCESS_ADMIN, route_confirm_ledger},
    {"GET", "/v1/backup", ACCESS_ADMIN, route_backup},
    {"POST", "/v1/backup/saved", ACCESS_ADMIN, route_backup_saved},
    {"GET", "/metrics", ACCESS_READ, route_metrics},
    {"GET", "/healthz", ACCESS_OPEN, route_health},
    {"GET", "/openapi.json", ACCESS_OPEN, route_openapi},
    {"GET", "/", ACCESS_OPEN, route_dashboard},
    {"GET", "/dashboard/{file}", ACCESS_OPEN, route_dashboard_file},
};

static bool path_matches(const char *pattern, const char *path, struct http_request *request) {
    size_t fixed = strcspn(pattern, "{");
    if (strncmp(pattern, path, fixed) != 0)
        return false;
    path += fixed;
    if (!pattern[fixed])
        return !*path;
    size_t length = strcspn(path, "/");
    if (length == 0 || strcmp(&path[length], strchr(pattern, '}') + 1) != 0)
        return false;
    char name[JOB_ID_MAX]; // One that is cut short is still too long to be an id.
    snprintf(name, sizeof name, "%.*s", (int)length, path);
    uint64_t number;
    request->last_segment = path;
    if (strncmp(&pattern[fixed], "{job}", strlen("{job}")) == 0)
        request->id = job_id_parse(name);
    else if (decimal_parse(name, 1, INT64_MAX, &number, &(struct error){""}))
        request->id = (int64_t)number;
    return true;
}

static bool find_route(struct http_request *request, const char *method, const char *path) {
    char allowed[64] = "";
    const char *wanted = strcmp(method, "HEAD") == 0 ? "GET" : method;
    for (const struct route *route = routes; route < routes + COUNT_OF(routes); route++) {
        if (!path_matches(route->path, path, request))
            continue;
        if (strcmp(route->method, wanted) == 0) {
            request->route = route;
            return true;
        }
        size_t used = strlen(allowed);
        snprintf(allowed + used, sizeof allowed - used, "%s%s", used ? ", " : "", route->method);
    }
    if (*allowed) {
        http_refuse(request, MHD_HTTP_METHOD_NOT_ALLOWED, "method_not_allowed", "%.64s takes %s",
                    path, allowed);
        http_add_header(request, MHD_HTTP_HEADER_ALLOW, allowed);
    } else {
        http_refuse(request, MHD_HTTP_NOT_FOUND, "not_found",
                    "there is no route %.64s: /openapi.json lists them", path);
    }
    return false;
}

static bool check_token(struct http_request *request) {
    enum access access = request->route->access;
    if (access == ACCESS_OPEN ||
        (access == ACCESS_READ && request->service->settings->public_stats))
        return true;
    const char *header = MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND,
                                                     MHD_HTTP_HEADER_AUTHORIZATION);
    const char *token = header && strncasecmp(header, "Bearer ", 7) == 0
                            ? header + 6 + strspn(header + 6, " ")
                            : NULL;
    request->principal = coordinator_identify(request->service->coordinator, token ? token : "");
    enum role role = request->principal.role;
    enum role needed = access == ACCESS_WORK   ? ROLE_WORKER
                       : access == ACCESS_READ ? ROLE_READ
                                               : ROLE_ADMIN;
    if (role == ROLE_ADMIN || role == needed)
        return true;
    if (role != ROLE_NONE) {
        static const char *const wanted[] = {"a worker token or ", "a read token or ", ""};
        http_refuse(request, MHD_HTTP_FORBIDDEN, "forbidden",
                    "this route needs %sthe admin token, and that is a %s token", wanted[needed],
                    role_names[role]);
    } else {
        http_refuse(request, MHD_HTTP_UNAUTHORIZED, "unauthorized",
                    token ? "the token is not one of this pool's"
                          : "a token is needed, as \"Authorization: Bearer TOKEN\"");
        http_add_header(request, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    }
    return false;
}

bool routes_admit(struct http_request *request, const char *method, const char *path) {
    return find_route(request, method, path) && check_token(request);
}

void routes_run(struct http_request *request) {
    const struct principal *principal = &request->principal;
    if (principal->account && !coordinator_honours(request->service->coordinator, principal))
        http_refuse(request, MHD_HTTP_FORBIDDEN, "forbidden", REVOKED_WORDS);
    else
        request->route->handle(request);
}
