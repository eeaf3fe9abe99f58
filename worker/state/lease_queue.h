// The leases that a worker holds: which one to search, which comes next, and what the server has
// yet to be told about each. It does no I/O and no locking; time is an argument.
#pragma once

#include <sys/queue.h>

#include "proto/claims.h"
#include "worker/options/options.h"

struct held_lease {
    struct lease lease;
    size_t server; // The one to tell about it.
    double arrived;
    bool switched_to; // It took the place of another job, and has not reached the device yet.
    bool replaced;    // Its job was taken off the desk for another.

    uint64_t dispatched, searched; // Nonces given to the device, and those that have come back.
    uint64_t *claims;              // Offsets that the server has not answered, ascending.
    size_t claim_count, claim_capacity;

    // Of an exact lease, the server is told only as much as a later known answer has vouched for.
    uint64_t confirmed;
    double confirmed_at;
    uint64_t acknowledged; // The last `searched` that the server answered.
    bool released;
    bool forfeited; // The server will hear nothing of it.

    TAILQ_ENTRY(held_lease) link;
};

struct lease_queue {
    TAILQ_HEAD(, held_lease) all;      // Oldest first.
    struct held_lease *current, *next; // Either may be NULL.
    size_t claim_counts[SERVERS_MAX];
};

void lease_queue_init(struct lease_queue *queue);
void lease_queue_destroy(struct lease_queue *queue);

// A lease has arrived. Unless one of the next two then takes it up, it is given back.
struct held_lease *lease_queue_add(struct lease_queue *queue, const struct lease *lease,
                                   size_t server, double now);

// It has answered a long poll on `after_job`.
void lease_queue_take_polled(struct lease_queue *queue, struct held_lease *held,
                             const char *after_job);

// It has been fetched ahead. `asked_on` is the job that was current then, if any.
void lease_queue_take_fetched(struct lease_queue *queue, struct held_lease *held,
                              const char *job_when_asked, double now);

// Stops searching one job, or with NULL every job. What has been found is still claimed.
void lease_queue_drop(struct lease_queue *queue, const char *job);

// The job that is being searched, or "".
const char *lease_queue_job(const struct lease_queue *queue);

// Whether it is time to fetch a lease, for a device of this many nonces a second.
bool lease_queue_wants_lease(const struct lease_queue *queue, double speed, double now);

// The lease to launch from, or NULL. Rather than lose claims, it is NULL while too many wait.
struct held_lease *lease_queue_to_search(const struct lease_queue *queue);

// The holding's nonces below `offset` have been given to the device.
void lease_queue_dispatched(struct lease_queue *queue, struct held_lease *held, uint64_t offset);

// A launch is back. Each holding's launches must come back in order.
void lease_queue_searched(struct lease_queue *queue, struct held_lease *held, uint32_t count,
                          const uint64_t *solutions, size_t solution_count);

// An exact lease whose progress is waiting for a known answer to vouch for it, or NULL.
const struct held_lease *lease_queue_to_confirm(const struct lease_queue *queue, double now);

// The algorithm's exact kernel has found its known answer, after all that has been searched.
void lease_queue_confirm(struct lease_queue *queue, const struct algo *algo, double now);

// The device has failed: nothing in flight will come back, and nothing more will be vouched for.
void lease_queue_abandon(struct lease_queue *queue);

// Fills a server's next message, and returns the holding that it is about, or NULL if there is
// none. It is filled again until it is answered. The holding lasts until the server's next message.
struct held_lease *lease_queue_compose(struct lease_queue *queue, size_t server,
                                       struct claims *message);

// The same, but the message is of one claim and nothing else.
struct held_lease *lease_queue_sample(struct lease_queue *queue, size_t server,
                                      struct claims *message);

void lease_queue_answered(struct lease_queue *queue, struct held_lease *held,
                          const struct claims *message);

// Stops searching a lease, and throws its claims away.
void lease_queue_forfeit(struct lease_queue *queue, struct held_lease *held);

// All that one server was to be told goes to another.
void lease_queue_hand_over(struct lease_queue *queue, size_t from, size_t to);
