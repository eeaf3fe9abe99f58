// What a device process's two threads share. The miner's thread feeds the device, and the link's
// talks to the server; neither holds the mutex while it waits for either.
#pragma once

#include <pthread.h>

#include "proto/client.h"
#include "proto/report.h"
#include "worker/desk.h"
#include "worker/device/device.h"

struct shift {
    // Fixed before the threads start.
    struct device *device;
    struct client *client;
    struct work_request request; // The worker's name, algorithms and speeds.
    double report_seconds, pause_seconds;

    pthread_mutex_t mutex;
    pthread_cond_t changed; // The miner waits on it.
    struct desk desk;
    bool server_away, stopping, miner_done;

    // The books. Time goes to the algorithm that was launched last.
    struct report reports[ALGO_MAX];
    size_t algo;
    enum miner_state { MINER_SEARCHING, MINER_WAITING, MINER_PAUSED } state;
    double booked_until;
    uint64_t replaced_hashes, false_hits, answers[CLAIM_STATUSES];
    struct {
        unsigned count;
        double total, longest; // Seconds from a new job's arrival until the device is on it.
    } switches;
};

// These are called with the mutex held.

// Brings the books up to now. Call it before `state`, `server_away` or `algo` changes.
void shift_book(struct shift *shift);

// Logs the totals so far.
void shift_log(struct shift *shift, const char *occasion);

// Runs until the shift is stopping, and the device has nothing in flight.
MUST_USE bool miner_run(struct shift *shift, struct error *error);

// Runs until the miner is done and the server has been told everything, or has had its chance.
// `stop` is a descriptor that becomes readable when it is time to stop.
MUST_USE bool link_run(struct shift *shift, int stop, struct error *error);
