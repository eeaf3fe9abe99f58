// What a device process's two threads share. The search thread feeds the device, and the pool
// client talks to the servers. Each holds the mutex except while it waits or does slow work.
#pragma once

#include <pthread.h>

#include "proto/ecm/batch.h"
#include "worker/state/batch_queue.h"
#include "worker/state/checkpoint_folder.h"
#include "worker/state/heartbeat.h"

struct shared_state {
    // Fixed before the search thread starts.
    const struct worker_options *options;
    struct device *device; // The pool client uses only its model and its sensors.
    struct heartbeat *heartbeat;
    struct client *waker;                 // The HTTP client that the pool client sleeps on.
    struct checkpoint_folder checkpoints; // The pool client only removes its files.

    pthread_mutex_t mutex;  // Guards all that follows.
    pthread_cond_t changed; // For the search thread. The pool client signals it at each step.

    // What is sent to ask for a lease, and for a batch. The second gains each width of ECM as the
    // device is prepared for it.
    struct work_request request;
    struct batch_request batch_request;
    double
        nonces_per_second[ALGO_MAX]; // Unlike the request's speeds, these count abandoned nonces.

    struct lease_queue leases;
    struct batch_queue batches;
    struct worker_counters counters;

    size_t active_server;       // The one that work is taken from, by its place in --server.
    size_t algo;                // The one that was launched last. Idle time is counted under it.
    enum idle_cause idle_cause; // What the search thread is to blame if it has nothing to do.
    bool stopping;              // The search thread is to finish its launches and return.
    bool search_done;           // It has returned.
    char fault[FAULT_MAX];      // Why the device is out of service, or "".
};

void shared_state_init(struct shared_state *shared, const struct worker_options *options,
                       struct heartbeat *heartbeat);
void shared_state_destroy(struct shared_state *shared);

// The rest are called with the mutex held.

// Makes the pool client take its next step now.
static inline void shared_state_wake_client(struct shared_state *shared) {
    client_wake(shared->waker);
}

// Whether the device is prepared for every width of ECM, and so may ask for batches.
static inline bool shared_state_can_factor(const struct shared_state *shared) {
    return shared->batch_request.capacity_count == ECM_WIDTHS;
}

// Counts the time that has not been counted yet as idle, under the active server.
void shared_state_count_idle(struct shared_state *shared, enum idle_cause cause, double now);
