// Keeps trying to reach one address: looks its name up afresh each time, takes its IP addresses in
// turn, and backs off.
#pragma once

#include <uv.h>

#include "server/net/address.h"

// Zero it, and set the members down to `failed`.
struct dialer {
    uv_loop_t *loop;
    const struct address *address;
    int family, type; // As for socket().
    double longest_wait;
    void *context;

    // Takes a non-blocking socket, whose connection may still be under way.
    void (*connected)(void *context, int socket);
    void (*failed)(void *context, const char *cause);

    bool busy;
    unsigned attempts;
    double began, wait, not_before;
    struct lookup *lookup;
};

// Begins an attempt if one is due.
void dialer_tick(struct dialer *dialer, double now);

// Call this after closing the socket that `connected` was given. Another attempt follows.
void dialer_hung_up(struct dialer *dialer);

void dialer_stop(struct dialer *dialer);

// Why a socket has failed, for when the loop says only that it has.
const char *socket_failure(int socket);
