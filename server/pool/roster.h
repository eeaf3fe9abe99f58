// The workers that the pool has heard from lately.
#pragma once

#include <sys/queue.h>

#include "proto/names.h"
#include "server/pool/vardiff.h"

enum { ROSTER_MAX = 100000 };

struct worker {
    char name[WORKER_NAME_MAX]; // First, so that a worker is its own key.
    uint64_t number;            // Never 0, and never used again.
    int64_t last_seen;
    struct vardiff vardiff[ALGO_MAX];

    // For the coordinator.
    struct known_worker *known;
    size_t *counted_in; // A count that falls by one when it is forgotten, or NULL.
    struct work_waiter *waiter;
    int64_t reminded; // When it was last told that it is paused.

    TAILQ_ENTRY(worker) link;
};

struct roster {
    void *by_name;
    TAILQ_HEAD(, worker) by_recency; // Latest last.
    size_t count;
    uint64_t last_number;
};

void roster_init(struct roster *roster);
void roster_destroy(struct roster *roster);

// NULL if it is not there.
struct worker *roster_find(const struct roster *roster, const char *name);

// Notes that the worker was heard from, adding it if it is new. NULL if the roster is full.
struct worker *roster_greet(struct roster *roster, const char *name, int64_t now);

// The worker is searching for no algorithm but `except`, which may be NULL.
void roster_rest(struct worker *worker, const struct algo *except);

// Forgets workers that have been silent for an hour.
void roster_prune(struct roster *roster, int64_t now);

// The sum of the known speeds of the workers that are present.
double roster_hashrate(const struct roster *roster, const struct algo *algo, int64_t now);
