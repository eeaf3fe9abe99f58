// The life of the data: rolling it up, hashing it, and removing it when it is past keeping.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/history.h"
#include "db/prune.h"
#include "db/tree.h"
#include "server/coordinator/private.h"
#include "server/payouts/settlement.h"

// Claims wait for each roll-up, and so do those who read what it makes.
#define ROLL_UP_SECONDS 1
#define PRUNE_SECONDS 60

// Of each tick, for each tree that is not whole, up to a few. They must keep up with the blocks.
#define GROWING_SECONDS 0.01

enum { GROWING_TREES_MAX = 5, CATCHING_UP = 24, WARNING_SECONDS = 3600 };

struct pruning {
    int64_t before, now;
    struct next_block next;
    bool more;
    int64_t obstacle;
};

static void write_pruning(struct db *db, void *payload) {
    struct pruning *pruning = payload;
    if (prune_is_due(db, pruning->before))
        settlement_mark_needs(db);
    pruning->more = prune(db, pruning->before, pruning->now, &pruning->next);
    pruning->obstacle = prune_obstacle(db, pruning->before);
}

// It leaves the next write to the tick, as the writer may be closing.
static void finish_pruning(void *context, bool stored) {
    struct coordinator *coordinator = context;
    const struct pruning *pruning = coordinator->upkeep.pruning;
    coordinator->upkeep.pruning = NULL;
    if (stored && pruning->more)
        coordinator->upkeep.prune_due = 0;
    if (stored && pruning->obstacle && clock_steady() >= coordinator->upkeep.warning_due) {
        coordinator->upkeep.warning_due = clock_steady() + WARNING_SECONDS;
        log_warning("old shares are not being removed, as block %" PRId64
                    " of `adit blocks` is not settled, or has no root yet",
                    pruning->obstacle);
    }
}

// A clock that is wrongly ahead must not make everything look old. So retention has a time of its
// own, which follows a leap, or the server's absence, only at a multiple of the true pace.
static int64_t age(struct coordinator *coordinator) {
    double steady = clock_steady(), last = coordinator->upkeep.aged_at;
    int64_t *aged_to = &coordinator->keys.aged_to, now = clock_now();
    int64_t most = last > 0 ? llround(CATCHING_UP * (steady - last) * MICROSECONDS) : 0;
    coordinator->upkeep.aged_at = steady;
    return *aged_to = *aged_to ? MIN(now, *aged_to + most) : now;
}

static void begin_pruning(struct coordinator *coordinator, double keep_seconds) {
    struct pruning *pruning = writer_add(coordinator->writer, write_pruning, sizeof *pruning,
                                         finish_pruning, coordinator);
    pruning->next.terms = coordinator->settings.terms;
    for (struct upstream **upstream = coordinator->upstreams; *upstream; upstream++)
        if (*(*upstream)->job.chain)
            COPY_TEXT(pruning->next.chain, (*upstream)->job.chain);
    pruning->now = age(coordinator);
    pruning->before = pruning->now - llround(keep_seconds * MICROSECONDS);
    coordinator->keys.kept_since = MAX(coordinator->keys.kept_since, pruning->before);
    coordinator->pool.last_serial =
        MAX(coordinator->pool.last_serial, (uint64_t)coordinator->keys.kept_since);
    coordinator->upkeep.pruning = pruning;
}

static void roll_up(struct coordinator *coordinator, write_done *done, void *context) {
    coordinator->upkeep.roll_up_due = clock_steady() + ROLL_UP_SECONDS;
    writer_add(coordinator->writer, history_roll_up, 0, done, context);
}

static void write_growing(struct db *db, void *payload) {
    bool *more = payload;
    int64_t trees = tree_count_growing(db);
    double until = clock_steady() + GROWING_SECONDS * (double)MIN(trees, GROWING_TREES_MAX);
    while ((*more = tree_grow(db)) && clock_steady() < until)
        continue;
}

static void finish_growing(void *context, bool stored) {
    struct coordinator *coordinator = context;
    if (stored && *coordinator->upkeep.growing)
        coordinator->upkeep.growing_due = 0;
    coordinator->upkeep.growing = NULL;
}

static void begin_growing(struct coordinator *coordinator) {
    coordinator->upkeep.growing_due = clock_steady() + ROLL_UP_SECONDS;
    coordinator->upkeep.growing =
        writer_add(coordinator->writer, write_growing, sizeof(bool), finish_growing, coordinator);
}

void upkeep_tick(struct coordinator *coordinator) {
    double now = clock_steady(), keep_seconds = coordinator->pool.rules.keep_seconds;
    if (writer_trouble(coordinator->writer))
        return;
    if (now >= coordinator->upkeep.roll_up_due)
        roll_up(coordinator, NULL, NULL);
    if (now >= coordinator->upkeep.growing_due && !coordinator->upkeep.growing)
        begin_growing(coordinator);
    if (now >= coordinator->upkeep.prune_due && !coordinator->upkeep.pruning && keep_seconds > 0) {
        coordinator->upkeep.prune_due = now + fmin(keep_seconds / 10, PRUNE_SECONDS);
        begin_pruning(coordinator, keep_seconds);
    }
}

struct pending_reading {
    struct coordinator *coordinator;
    struct reading *reading;
};

static void read_when_rolled_up(void *context, bool stored) {
    struct pending_reading *pending = context;
    coordinator_read(pending->coordinator, pending->reading);
    free(pending);
}

void coordinator_read_history(struct coordinator *coordinator, struct reading *reading) {
    if (writer_trouble(coordinator->writer)) {
        coordinator_read(coordinator, reading);
        return;
    }
    struct pending_reading *pending = allocate(sizeof *pending);
    *pending = (struct pending_reading){coordinator, reading};
    roll_up(coordinator, read_when_rolled_up, pending);
}
