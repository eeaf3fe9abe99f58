// Asks a Quantus node how it is, each second: whether it is syncing, its peers, its best height.
#pragma once

#include "server/net/rpc.h"

// Zero it, and set the first part.
struct health {
    void *context;
    void (*polled)(void *context);

    // What the last poll learned. After a failure, the rest is from an earlier one.
    struct error failure; // "" if there was none.
    double asked;         // When it began, on the steady clock.
    double answered;      // The same for the last that succeeded, or 0.
    char network[64];
    bool syncing, lacks_peers;
    uint64_t best;

    struct rpc *rpc;
    bool busy;
    double due;
};

void health_start(struct health *health, uv_loop_t *loop, const char *url, double timeout_seconds);
void health_tick(struct health *health, double now);
void health_stop(struct health *health);

// Makes the next poll due now.
void health_hurry(struct health *health);
