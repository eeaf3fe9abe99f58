// The leases that a worker holds: which one to search, which comes next, and what the server has
// yet to be told about each. It does no I/O and no locking; time is an argument.
#pragma once

#include <sys/queue.h>

#include "proto/claims.h"
#include "worker/options/options.h"

struct held_lease {
    struct lease lease;
    size_t server; // Where its claims go, by its place in --server.
    double arrived;
    bool switched_to; // Its job replaced another, and has not reached the device yet.
    bool replaced;    // Its job has been replaced by another.

    uint64_t dispatched, searched; // Nonces given to the device, and those that have come back.
    uint64_t *claims;              // Offsets that the server has not answered, ascending.
    size_t claim_count, claim_capacity;

    // Progress on an exact lease is confirmed once the device has passed a later spot check. The
    // server is told only of confirmed progress.
    uint64_t confirmed;
    double confirmed_at;
    uint64_t acknowledged; // The last `searched` that the server has answered.
    bool released;
    bool forfeited; // Nothing more is sent about it.

    TAILQ_ENTRY(held_lease) link;
};

struct lease_queue {
    TAILQ_HEAD(, held_lease) all;      // Oldest first.
    struct held_lease *current, *next; // Either may be NULL.
    size_t claim_counts[SERVERS_MAX];
};

void lease_queue_init(struct lease_queue *queue);
void lease_queue_destroy(struct lease_queue *queue);

// Adds a lease that has arrived. Unless one of the next two functions makes it current or next, it
// is given back to the server.
struct held_lease *lease_queue_add(struct lease_queue *queue, const struct lease *lease,
                                   size_t server, double now);

// For a lease that answered a long poll, which was waiting for a job other than `after_job`.
void lease_queue_take_polled(struct lease_queue *queue, struct held_lease *held,
                             const char *after_job);

// For a lease that was fetched ahead. `job_when_asked` was the current job then, or "".
void lease_queue_take_fetched(struct lease_queue *queue, struct held_lease *held,
                              const char *job_when_asked, double now);

// Stops searching one job, or with NULL every job. What has been found is still claimed.
void lease_queue_drop(struct lease_queue *queue, const char *job);

// The job that is being searched, or "".
const char *lease_queue_job(const struct lease_queue *queue);

// Whether it is time to fetch a lease, for a device of this many nonces a second.
bool lease_queue_wants_lease(const struct lease_queue *queue, double speed, double now);

// The lease to launch from, or NULL. It is also NULL while too many claims wait for its server, so
// that no claim ever has to be dropped.
struct held_lease *lease_queue_to_search(const struct lease_queue *queue);

// Records that the lease's nonces below `offset` have been given to the device.
void lease_queue_dispatched(struct lease_queue *queue, struct held_lease *held, uint64_t offset);

// Records a finished launch. Each lease's launches must be recorded in order.
void lease_queue_searched(struct lease_queue *queue, struct held_lease *held, uint32_t count,
                          const uint64_t *solutions, size_t solution_count);

// An exact lease whose progress is due a spot check to confirm it, or NULL.
const struct held_lease *lease_queue_to_confirm(const struct lease_queue *queue, double now);

// Confirms all that has been searched so far, as the algorithm's exact kernel has just passed a
// spot check.
void lease_queue_confirm(struct lease_queue *queue, const struct algo *algo, double now);

// For a device that has failed: drops every lease, and all progress that is not confirmed.
void lease_queue_abandon(struct lease_queue *queue);

// Fills in the next message for a server, and returns the lease that it is about, or NULL if there
// is nothing to send. The same claims come again until lease_queue_answered() removes them. The
// lease stays valid until the next call for this server.
struct held_lease *lease_queue_compose(struct lease_queue *queue, size_t server,
                                       struct claims *message);

// As lease_queue_compose(), but the message holds one claim and nothing else.
struct held_lease *lease_queue_sample(struct lease_queue *queue, size_t server,
                                      struct claims *message);

void lease_queue_answered(struct lease_queue *queue, struct held_lease *held,
                          const struct claims *message);

// Stops searching a lease, and throws its claims away.
void lease_queue_forfeit(struct lease_queue *queue, struct held_lease *held);

// Makes one server's leases another's, once the two are known to be the same pool.
void lease_queue_hand_over(struct lease_queue *queue, size_t from, size_t to);
