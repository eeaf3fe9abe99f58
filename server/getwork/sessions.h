// The headers that each miner of /miner/header was last given. A header has no room for a signed
// lease, so a solved header is recognised only by having been remembered here.
#pragma once

#include "server/pool/pool.h"

enum { GETWORK_SESSIONS_MAX = 2000, GETWORK_HEADERS_KEPT = 64, GETWORK_IDLE_SECONDS = 900 };

struct getwork_session {
    struct worker *worker; // Its `getwork` points back here.
    struct signed_lease *leases;
    size_t given, capacity;
    double last_seen;
    TAILQ_ENTRY(getwork_session) link;
};

struct getwork_sessions {
    TAILQ_HEAD(, getwork_session) all; // The one that has been silent longest is first.
    size_t count;
};

void getwork_sessions_init(struct getwork_sessions *sessions);

// Call this before the workers are freed.
void getwork_sessions_destroy(struct getwork_sessions *sessions);

// The worker's session, which is made if it has none. NULL if there is no room. Frees the sessions
// that have been idle too long.
struct getwork_session *getwork_sessions_touch(struct getwork_sessions *sessions,
                                               struct worker *worker, double now);

void getwork_remember(struct getwork_session *session, const struct signed_lease *lease);

// The lease that this header was given under, or NULL if it is not among the session's last
// headers.
const struct signed_lease *getwork_recall(const struct getwork_session *session,
                                          const uint8_t *template_bytes);
