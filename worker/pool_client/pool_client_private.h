// What the link's files share. Work is taken from one server at a time, the present one. Claims and
// reports go to the server that they are owed to, whichever that is.
#pragma once

#include "worker/pool_client/connection.h"
#include "worker/state/shared_state.h"

#define LINK_TICK_SECONDS 0.25

struct server {
    size_t number; // Its place in --server.
    struct line line;

    // A bit for each server that is known to be the same pool as this one, or known not to be.
    unsigned kin, strangers;

    char poll_job[JOB_ID_MAX], fetch_job[JOB_ID_MAX]; // What was current when each call began.

    double no_work_since; // 0 unless it has left the device with nothing to search.
    bool workless;        // It is passed over until it gives a lease.

    struct claims claims; // Those being sent, and whose they are.
    struct held_lease *claimed;

    struct held_batch *renewing, *delivering; // Those whose progress and results are being sent.
    bool releasing;
    uint32_t delivering_until;

    bool report_owed[ALGO_MAX];
    bool *reporting; // The flag of the report being sent, to be raised again if that fails.
    bool reporting_fault;
};

struct link {
    struct shift *shift;
    struct server servers[SERVERS_MAX];
    size_t count;

    bool dry;    // The last fetch found no work, so the poll is left to wait for some.
    bool paused; // By the server.
    bool too_hot, warned_of_twin;

    char run[33];
    struct sensor_readings readings;
    double report_due;
    bool reported_last, fault_told;
};

static inline struct server *link_present(struct link *link) {
    return &link->servers[link->shift->server];
}

static inline bool link_is_fit(const struct link *link) {
    return !link->shift->stopping && !link->too_hot;
}

static inline bool link_takes_leases(const struct link *link) {
    return link_is_fit(link) && !batch_queue_is_active(&link->shift->batches);
}

// Each `send` starts the calls that are due to a server. Each `hear` takes a finished call, and
// returns whether it succeeded and made sense; if not, the call's error says why.

// link_work.c
void link_send_work(struct link *link, struct server *server, double now);
bool link_hear_work(struct link *link, struct server *server, enum channel_kind kind, double now);

// link_claims.c
void link_send_claims(struct link *link, struct server *server, double now);
bool link_hear_claims(struct link *link, struct server *server);

// ecm/errand_link.c
void link_mind_errands(struct link *link);
void link_send_errands(struct link *link, struct server *server, double now);
bool link_hear_errands(struct link *link, struct server *server, enum channel_kind kind,
                       double now);

// link_reports.c
void link_call_for_reports(struct link *link);
void link_send_report(struct link *link, struct server *server, double now);
bool link_hear_report(struct link *link, struct server *server);
