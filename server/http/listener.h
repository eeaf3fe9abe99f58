// An HTTP listener: libmicrohttpd, driven from the event loop. The REST API has one, and so has
// /miner/header.
#pragma once

#include "server/coordinator/coordinator.h"
#include "server/net/listen_socket.h"
#include "server/net/tls.h"

struct http_listener;
struct http_request;

// A reload may change these while the listener is open.
struct http_settings {
    bool public_stats;
    double request_seconds; // From a request's first line to the end of its body.
};

// What the routes work with.
struct http_service {
    uv_loop_t *loop;
    struct coordinator *coordinator;
    const struct http_settings *settings;
    const struct tls_identity *identity; // NULL for plain HTTP.
    unsigned connection_limit;
    bool backing_up;

    // Called when a request's headers are in. It sets the request's `run`, or refuses the request.
    bool (*admit)(struct http_request *request, const char *method, const char *path);
    void *context;
};

// Takes the listening socket.
MUST_USE struct http_listener *http_listener_open(int socket, const struct http_service *service,
                                                  struct error *error);

// Refuses new requests, and calls `closed` once the pending ones are answered.
void http_listener_close(struct http_listener *listener, void (*closed)(void *context),
                         void *context);
