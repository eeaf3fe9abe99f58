// The leases that a worker holds: which one to search, which comes next, and what the server has
// yet to be told about each. It does no I/O and no locking; time is an argument.
#pragma once

#include <sys/queue.h>

#include "proto/claims.h"

enum { SERVERS_MAX = 8 };

struct holding {
    struct lease lease;
    size_t server; // The one to tell about it.
    double arrived;
    bool switched_to; // It took the place of another job, and has not reached the device yet.
    bool replaced;    // Its job was taken off the desk for another.

    uint64_t dispatched, searched; // Nonces given to the device, and those that have come back.
    uint64_t *claims;              // Offsets that the server has not answered, ascending.
    size_t claim_count, claim_capacity;

    // Of an exact lease, the server is told only as much as a later known answer has vouched for.
    uint64_t vouched;
    double vouched_at;
    uint64_t told; // The last `searched` that the server answered.
    bool released;
    bool forfeited; // The server will hear nothing of it.

    TAILQ_ENTRY(holding) link;
};

struct desk {
    TAILQ_HEAD(, holding) holdings; // Oldest first.
    struct holding *current, *next; // Either may be NULL.
    size_t claim_counts[SERVERS_MAX];
};

void desk_init(struct desk *desk);
void desk_destroy(struct desk *desk);

// A lease has arrived. Unless one of the next two then takes it up, it is given back.
struct holding *desk_hold(struct desk *desk, const struct lease *lease, size_t server, double now);

// It has answered a long poll on `after_job`.
void desk_take_polled(struct desk *desk, struct holding *holding, const char *after_job);

// It has been fetched ahead. `asked_on` is the job that was current then, if any.
void desk_take_fetched(struct desk *desk, struct holding *holding, const char *asked_on,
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

// An exact lease whose progress is waiting for a known answer to vouch for it, or NULL.
const struct holding *desk_to_vouch(const struct desk *desk, double now);

// The algorithm's exact kernel has found its known answer, after all that has been searched.
void desk_vouch(struct desk *desk, const struct algo *algo, double now);

// The device has failed: nothing in flight will come back, and nothing more will be vouched for.
void desk_abandon(struct desk *desk);

// Fills a server's next message, and returns the holding that it is about, or NULL if there is
// none. It is filled again until it is answered. The holding lasts until the server's next message.
struct holding *desk_compose(struct desk *desk, size_t server, struct claims *message);

// The same, but the message is of one claim and nothing else.
struct holding *desk_sample(struct desk *desk, size_t server, struct claims *message);

void desk_answered(struct desk *desk, struct holding *holding, const struct claims *message);

// Stops searching a lease, and throws its claims away.
void desk_forfeit(struct desk *desk, struct holding *holding);

// All that one server was to be told goes to another.
void desk_hand_over(struct desk *desk, size_t from, size_t to);
