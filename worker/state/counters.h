// Where a device process's hashes and time went. There is a page for each server and algorithm, so
// that a pool hears only of what was done for it. No I/O but the log; time is an argument.
#pragma once

#include "proto/report.h"
#include "worker/state/lease_queue.h"

struct algo_counters {
    uint64_t hashes;
    struct duty seconds;
    bool changed;  // Since a report of it was last called for.
    bool reported; // One has been called for.
};

// It is also busy time, with no hashes, on the page of the algorithm that was mined last.
struct ecm_counters {
    double seconds, curves; // A curve that is half done counts as a half.
};

struct worker_counters {
    struct algo_counters by_server[SERVERS_MAX][ALGO_MAX];
    double until; // The miner's last progress. A hang is left for the next process to book.

    struct ecm_counters ecm;
    uint64_t replaced_hashes, false_hits, answers[CLAIM_STATUSES];
    struct {
        unsigned count;
        double total, longest; // Seconds from a new job's arrival until the device is on it.
    } switches;
};

// Puts the time since the last entry on a page, and returns how long that was.
double counters_add_elapsed(struct worker_counters *counters, struct algo_counters *counts,
                            double now);

// The device turns to another algorithm. A wait that the server has not been told of goes with it,
// so that a pool hears nothing of an algorithm that it never leased.
void counters_switch_algo(struct worker_counters *counters, size_t server, size_t from, size_t to);

// A page's time as a server will take it, with no part longer than the whole.
struct duty counters_duty(const struct algo_counters *counts);

// An algorithm's hashes and time, over all servers.
struct algo_counters counters_total(const struct worker_counters *counters, size_t algo);

// How many claims have been answered, in whatever way.
uint64_t counters_answered(const struct worker_counters *counters);

// Logs the totals so far, over all servers.
void counters_log(const struct worker_counters *counters, const char *worker, const char *occasion);
