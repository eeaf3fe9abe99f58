// The routes to what is built into the server: the dashboard, and the API's description.
#include <string.h>

#include "proto/documents.h"
#include "server/dashboard.h"
#include "server/http/router.h"

// The page may load and reach nothing but this server, whatever text finds its way into it.
#define POLICY "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"

void route_openapi(struct http_request *request) {
    http_send_constant(request, "application/json", documents_openapi);
}

static const char *type_of(const char *name) {
    const char *suffix = strrchr(name, '.');
    return strcmp(suffix, ".js") == 0    ? "text/javascript; charset=utf-8"
           : strcmp(suffix, ".css") == 0 ? "text/css; charset=utf-8"
           : strcmp(suffix, ".svg") == 0 ? "image/svg+xml"
                                         : "text/html; charset=utf-8";
}

static void send_file(struct http_request *request, const char *name) {
    for (size_t i = 0; i < DASHBOARD_COUNT; i++) {
        if (strcmp(dashboard_names[i], name) == 0) {
            http_send_constant(request, type_of(name), dashboard_all[i]);
            http_add_header(request, MHD_HTTP_HEADER_CONTENT_SECURITY_POLICY, POLICY);
            http_add_header(request, MHD_HTTP_HEADER_CACHE_CONTROL, "no-cache");
            return;
        }
    }
    http_refuse(request, MHD_HTTP_NOT_FOUND, "not_found", "the dashboard has no such file");
}

void route_dashboard(struct http_request *request) {
    send_file(request, "index.html");
}

void route_dashboard_file(struct http_request *request) {
    send_file(request, request->last_segment);
}
