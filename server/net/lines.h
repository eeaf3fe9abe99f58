// JSON objects, one a line, over TCP or TLS.
#pragma once

#include <uv.h>

#include "proto/json.h"
#include "server/net/tls.h"

enum { LINE_SIZE_MAX = 64 * 1024 };

struct line_stream;

// Neither is called from within a function below, nor after lines_close().
struct line_handler {
    // A line that is not blank, without its newline. text[size] is NUL.
    void (*line)(void *context, const char *text, size_t size);

    // The peer has gone, or has broken a limit. The handler must close.
    void (*ended)(void *context, const char *cause);
};

// Takes the socket, and the TLS session if that is not NULL.
struct line_stream *lines_open(uv_loop_t *loop, int socket, gnutls_session_t tls,
                               const struct line_handler *handler, void *context);

// Takes the JSON. A peer that leaves a megabyte unread is disconnected.
void lines_send(struct line_stream *lines, cJSON *json);

// What the socket has not yet taken is dropped.
void lines_close(struct line_stream *lines);
