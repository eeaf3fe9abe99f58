// Where a device process's hashes and time went. They are counted apart for each server and
// algorithm, so that a pool is told only of what was done for it. Time is an argument.
#pragma once

#include "proto/report.h"
#include "worker/state/lease_queue.h"

struct algo_counters {
    uint64_t hashes;
    struct duty seconds;
    bool changed;  // Since a report of these counters was last scheduled.
    bool reported; // A report of them has been scheduled at least once.
};

// ECM's time also counts as busy, with no hashes, under the algorithm that was mined last.
struct ecm_counters {
    double seconds, curves; // A curve that is half done counts as a half.
};

struct worker_counters {
    struct algo_counters by_server[SERVERS_MAX][ALGO_MAX];
    // How far time has been counted: the search thread's last progress. The time of a hang is left
    // for the device's next process to count.
    double until;

    struct ecm_counters ecm;
    uint64_t replaced_hashes, false_hits, answers[CLAIM_STATUSES];
    struct {
        unsigned count;
        double total, longest; // Seconds from a new job's arrival until the device is on it.
    } switches;
};

// Adds the time that has not been counted yet to `counts`, and returns how much that was.
double counters_add_elapsed(struct worker_counters *counters, struct algo_counters *counts,
                            double now);

// For when the device switches algorithm. Idle time that has not been reported moves to the new
// algorithm, so that a pool gets no report on one that it never leased.
void counters_switch_algo(struct worker_counters *counters, size_t server, size_t from, size_t to);

// The times for a report, in which no part may be longer than the whole.
struct duty counters_duty(const struct algo_counters *counts);

// An algorithm's hashes and time, over all servers.
struct algo_counters counters_total(const struct worker_counters *counters, size_t algo);

// How many claims have been answered, in whatever way.
uint64_t counters_answered(const struct worker_counters *counters);

// Logs the totals so far, over all servers.
void counters_log(const struct worker_counters *counters, const char *worker, const char *occasion);
