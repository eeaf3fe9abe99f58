// A QUIC client with one stream, to a server that is known by its pin.
#pragma once

#include <uv.h>

#include "server/net/tls.h"

struct quic;

struct quic_ending {
    enum {
        QUIC_LOST,
        QUIC_WRONG_PIN,
        QUIC_WRONG_PROTOCOL,
        QUIC_CLOSED, // By the server's application, and the cause is its reason.
    } kind;
    struct error cause;
};

// None is called from within a function below, nor after quic_close().
struct quic_handler {
    void (*opened)(void *context);
    void (*received)(void *context, const uint8_t *bytes, size_t size);
    void (*ended)(void *context, const struct quic_ending *ending); // The handler must close.
};

struct quic_options {
    const char *protocol; // For ALPN.
    struct pin pin;
    double silent_seconds; // The connection ends if the server is silent for this long.
    const struct quic_handler *handler;
    void *context;
};

// Takes a connected UDP socket.
struct quic *quic_open(uv_loop_t *loop, int socket, const struct quic_options *options);

// Call this only after `opened`. The bytes leave at once, and in one packet if they fit.
void quic_send(struct quic *quic, const void *bytes, size_t size);

void quic_close(struct quic *quic);
