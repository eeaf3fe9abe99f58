// Where a device process's hashes and time went. There is a page for each server and algorithm, so
// that a pool hears only of what was done for it. No I/O but the log; time is an argument.
#pragma once

#include "proto/report.h"
#include "worker/state/lease_queue.h"

struct page {
    uint64_t hashes;
    struct duty seconds;
    bool changed;  // Since a report of it was last called for.
    bool reported; // One has been called for.
};

// It is also busy time, with no hashes, on the page of the algorithm that was mined last.
struct factoring {
    double seconds, curves; // A curve that is half done counts as a half.
};

struct books {
    struct page pages[SERVERS_MAX][ALGO_MAX];
    double until; // The miner's last progress. A hang is left for the next process to book.

    struct factoring factoring;
    uint64_t replaced_hashes, false_hits, answers[CLAIM_STATUSES];
    struct {
        unsigned count;
        double total, longest; // Seconds from a new job's arrival until the device is on it.
    } switches;
};

// Puts the time since the last entry on a page, and returns how long that was.
double books_enter(struct books *books, struct page *page, double now);

// The device turns to another algorithm. A wait that the server has not been told of goes with it,
// so that a pool hears nothing of an algorithm that it never leased.
void books_turn(struct books *books, size_t server, size_t from, size_t to);

// A page's time as a server will take it, with no part longer than the whole.
struct duty books_duty(const struct page *page);

// An algorithm's hashes and time, over all servers.
struct page books_total(const struct books *books, size_t algo);

// How many claims have been answered, in whatever way.
uint64_t books_answered(const struct books *books);

// Logs the totals so far, over all servers.
void books_log(const struct books *books, const char *worker, const char *occasion);
