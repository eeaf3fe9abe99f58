// What a device process's two threads share. The miner's thread feeds the device, and the link's
// talks to the servers; neither holds the mutex while it waits for either.
#pragma once

#include <pthread.h>

#include "worker/options/devices.h"
#include "worker/options/launch_configs.h"
#include "worker/options/servers.h"
#include "worker/process/batch_runner.h"
#include "worker/process/device_process.h"
#include "worker/state/batch_queue.h"
#include "worker/state/counters.h"
#include "worker/state/heartbeat.h"

struct shift {
    // Fixed before the threads start.
    const struct options *options;
    struct device *device;
    struct heartbeat *heartbeat;

    pthread_mutex_t mutex;
    pthread_cond_t changed; // The miner waits on it. The link signals it several times a second.
    struct client *clients[SERVERS_MAX]; // Only the link changes them, for a new token.
    char tokens[SERVERS_MAX][TOKEN_MAX];
    struct work_request request;        // Of this, only the speeds and the stamps change.
    double nonces_per_second[ALGO_MAX]; // Unlike those speeds, these count abandoned nonces.
    bool untuned[ALGO_MAX];
    struct lease_queue leases;
    struct batch_queue batches;
    struct batch_runner runner;
    struct worker_counters counters;
    size_t server;         // The one that it is working for.
    size_t algo;           // The one that was launched last. Idle time goes on its page.
    enum idle_cause cause; // Why the desk would have nothing to search.
    bool stopping, miner_done;
    char fault[FAULT_MAX]; // Why the device has been set aside, or "".
};

// Before the threads start: makes the device ready for each algorithm that it is to offer.
MUST_USE bool shift_take_up_algos(struct shift *shift, struct error *error);

// These are called with the mutex held.

static inline void shift_wake_link(struct shift *shift) {
    client_wake(shift->clients[0]);
}

// Opens a server's client, with the token that the shift has for it.
void shift_open_client(struct shift *shift, size_t server);

// Books the time since the last entry to the present server, as idle for this cause.
void shift_book_idle(struct shift *shift, enum idle_cause cause);

// Rests the device for --pause-ms, with the mutex released.
void shift_pause(struct shift *shift);

// The mutex is released between these. Tuning is a late part of the start, so it has a start's time
// before it counts as a hang, and is not on the books.
void shift_begin_tuning(struct shift *shift);
void shift_end_tuning(struct shift *shift);

// The algorithm to tune the device for before it searches on, or NULL.
const struct algo *shift_to_tune(const struct shift *shift);

// Tunes it, with the mutex released, for as long as that holds. No launch may be in flight.
MUST_USE bool shift_tune(struct shift *shift, const struct algo *algo, struct error *error);

// Runs until the shift is stopping, and the device has nothing in flight.
MUST_USE bool miner_run(struct shift *shift, struct error *error);

// Runs until the miner is done and the servers have been told everything, or have had their chance.
// `stop` is a descriptor that becomes readable when it is time to stop.
MUST_USE bool link_run(struct shift *shift, int stop, struct error *error);
