// The leases that a worker holds: which one to search, which comes next, and what the server has
// yet to be told about each. It does no I/O and no locking; time is an argument.
#pragma once

#include <sys/queue.h>

#include "proto/claims.h"

struct holding {
    struct lease lease;
    double arrived;
    bool switched_to; // It took the place of another job, and has not reached the device yet.
    bool replaced;    // Its job was taken off the desk for another.

    uint64_t dispatched, searched; // Nonces given to the device, and those that have come back.
    uint64_t *claims;              // Offsets that the server has not answered, ascending.
    size_t claim_count, claim_capacity;
    uint64_t told; // The last `searched` that the server answered.
    double told_at;
    bool released;

    TAILQ_ENTRY(holding) link;
};

struct desk {
    TAILQ_HEAD(, holding) holdings; // Oldest first.
    struct holding *current, *next; // Either may be NULL.
    struct holding *in_message;     // The subject of the claims being sent.
    size_t claim_count;
};

void desk_init(struct desk *desk);
void desk_destroy(struct desk *desk);

// A long poll on `after_job` has been answered with a lease.
void desk_take_polled(struct desk *desk, const struct lease *lease, const char *after_job,
                      double now);

// A lease has been fetched ahead. `asked_on` is the job that was current then, if any.
void desk_take_fetched(struct desk *desk, const struct lease *lease, const char *asked_on,
                       double now);

// Stops searching one job, or with NULL every job. What has been found is still claimed.
void desk_drop(struct desk *desk, const char *job);

// The job that is being searched, or "".
const char *desk_job(const struct desk *desk);

// Whether it is time to fetch a lease, for a device of this many nonces a second.
bool desk_wants_lease(const struct desk *desk, double speed, double now);

// The lease to launch from, or NULL. Rather than lose claims, it is NULL while too many wait.
struct holding *desk_to_search(const struct desk *desk);

// The holding's nonces below `offset` have been given to the device.
void desk_dispatched(struct desk *desk, struct holding *holding, uint64_t offset);

// A launch is back. Each holding's launches must come back in order.
void desk_searched(struct desk *desk, struct holding *holding, uint32_t count,
                   const uint64_t *solutions, size_t solution_count);

// Fills the next message for the server, if there is one. It is filled again until it is answered.
bool desk_compose(struct desk *desk, struct claims *message, double now);
void desk_answered(struct desk *desk, const struct claims *message, double now);
