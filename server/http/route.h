// One line of a table of REST routes. Each file of routes/ has such a table, and the handlers that
// it names. The router checks the token, the query string and the body before it calls a handler.
#pragma once

#include "server/http/query.h"

enum access { ACCESS_OPEN, ACCESS_READ, ACCESS_WORK, ACCESS_ADMIN };

// A handler answers the request, now or later.
typedef void query_handler(struct http_request *request, struct query *query);

// This kind may instead fail, without answering, if the body is not as it should be.
typedef bool body_handler(struct http_request *request, const cJSON *body, struct error *error);

struct route {
    const char *method;
    const char *path; // One segment may be a name in braces.
    enum access access;
    unsigned parameters; // Bits of enum parameter: what its query string may have.

    query_handler *handle; // A route has one of these two.
    body_handler *handle_body;

    // For a route that lists stored rows, or answers with the row that it has saved.
    enum page page;
    const char *const *states; // The values of its parameter "state", up to a NULL.
    bool lists_all;            // Unless a limit is given, a page is as long as it can be.

    // For a route that changes the ledger.
    enum ledger_action action;
    struct ledger_keys keys;
};

// Each table ends with a line of zeros, and is listed in router.c.
extern const struct route work_routes[], job_routes[], residue_routes[], stats_routes[],
    share_routes[], upstream_routes[], alert_routes[], account_routes[], ledger_routes[],
    backup_routes[], file_routes[];
