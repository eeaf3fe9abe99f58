// The HTTP door: libmicrohttpd, driven from the event loop.
#pragma once

#include "server/coordinator.h"
#include "server/net/listener.h"

struct http_door;

// What the routes work with.
struct http_service {
    struct coordinator *coordinator;
    bool public_stats;
};

// Takes the listening socket.
MUST_USE struct http_door *http_door_open(uv_loop_t *loop, int socket,
                                          const struct http_service *service, struct error *error);

// Turns new requests away, and calls `closed` once those in hand have their answers.
void http_door_close(struct http_door *door, void (*closed)(void *context), void *context);
