// An HTTP client on the event loop, with one call out at a time.
#pragma once

#include <uv.h>

#include "proto/client.h"

// The handler may start the next call.
typedef void fetch_handler(void *context, const struct call *call);

// Start or abandon a call by passing `client` and `call` to proto/client.h.
struct fetch {
    struct client *client;
    struct call call;

    uv_timer_t timer;
    fetch_handler *finished;
    void *context;
};

// Takes the client.
struct fetch *fetch_open(uv_loop_t *loop, struct client *client, fetch_handler *finished,
                         void *context);

// A call that is out gets no answer. The fetch's own handler must not call this.
void fetch_close(struct fetch *fetch);
