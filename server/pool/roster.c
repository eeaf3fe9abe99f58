#include "server/pool/roster.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"

// A working worker asks for a lease at least once a minute, and reports far more often.
#define PRESENT (30 * MICROSECONDS)
#define ABSENT (90 * MICROSECONDS)
#define FORGOTTEN (3600 * MICROSECONDS)

static int compare_names(const void *a, const void *b) {
    return strcmp(a, b);
}

void roster_init(struct roster *roster) {
    *roster = (struct roster){0};
    TAILQ_INIT(&roster->by_recency);
}

void roster_destroy(struct roster *roster) {
    tdestroy(roster->by_name, free);
}

void roster_rest(struct worker *worker, const struct algo *except) {
    for (size_t i = 0; algo_at(i); i++)
        if (algo_at(i) != except)
            vardiff_rest(&worker->vardiff[i]);
}

struct worker *roster_find(const struct roster *roster, const char *name) {
    struct worker **found = tfind(name, &roster->by_name, compare_names);
    return found ? *found : NULL;
}

struct worker *roster_greet(struct roster *roster, const char *name, int64_t now) {
    struct worker *worker = roster_find(roster, name);
    if (worker) {
        TAILQ_REMOVE(&roster->by_recency, worker, link);
    } else if (roster->count < ROSTER_MAX) {
        worker = allocate(sizeof *worker);
        COPY_TEXT(worker->name, name);
        worker->number = ++roster->last_number;
        require(tsearch(worker, &roster->by_name, compare_names), "out of memory");
        roster->count++;
    } else {
        return NULL;
    }
    if (now - worker->last_seen > ABSENT)
        roster_rest(worker, NULL);
    worker->last_seen = now;
    TAILQ_INSERT_TAIL(&roster->by_recency, worker, link);
    return worker;
}

void roster_prune(struct roster *roster, int64_t now) {
    struct worker *worker = TAILQ_FIRST(&roster->by_recency);
    while (worker && now - worker->last_seen > FORGOTTEN && !worker->waiter) {
        struct worker *next = TAILQ_NEXT(worker, link);
        TAILQ_REMOVE(&roster->by_recency, worker, link);
        tdelete(worker, &roster->by_name, compare_names);
        roster->count--;
        if (worker->counted_in)
            --*worker->counted_in;
        free(worker);
        worker = next;
    }
}

double roster_hashrate(const struct roster *roster, const struct algo *algo, int64_t now) {
    size_t index = algo_index(algo);
    double sum = 0;
    const struct worker *worker;
    TAILQ_FOREACH (worker, &roster->by_recency, link)
        if (now - worker->last_seen <= PRESENT)
            sum += worker->vardiff[index].rate;
    return sum;
}
