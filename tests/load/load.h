// Many workers on one thread, each claiming the nonces of its own lease in order.
#pragma once

#include "common/file.h"
#include "proto/claims.h"
#include "server/net/address.h"
#include "tests/load/latency.h"

struct load_plan {
    struct address server;
    struct address echo; // If it has a host, the claims go here. The leases are still the server's.
    char token[TOKEN_MAX];
    const struct algo *algo;
    uint64_t connections, claims;
    double seconds;
    double pace; // Requests a second from all together, or 0 for as many as are answered.
};

struct load_tally {
    double seconds; // Until the last answer.
    uint64_t unavailable, statuses[CLAIM_STATUSES];
    struct latency latency; // Of every request.
};

// Fills the zeroed tally. Every request that is sent is waited for. It fails at any answer but a
// status for each claim, or a 503 with Retry-After, whose claims are not sent again.
MUST_USE bool load_run(const struct load_plan *plan, struct load_tally *tally, struct error *error);
