// The life of the data: rolling it up, and removing it when it is past keeping.
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "db/history.h"
#include "db/prune.h"
#include "server/coordinator_private.h"
#include "server/settlement.h"

// Often, because claims and readers of rates wait for each roll-up.
#define ROLL_UP_SECONDS 0.25
#define PRUNE_SECONDS 60

struct pruning {
    int64_t before, now;
    bool more;
};

static void write_pruning(struct db *db, void *payload) {
    struct pruning *pruning = payload;
    if (prune_is_due(db, pruning->before))
        settlement_mark_needs(db);
    pruning->more = prune(db, pruning->before, pruning->now);
}

// Neither callback touches the coordinator's writer, which may be closing.
static void finish_pruning(void *context, bool stored) {
    struct coordinator *coordinator = context;
    if (stored && coordinator->upkeep.pruning->more)
        coordinator->upkeep.prune_due = 0;
    coordinator->upkeep.pruning = NULL;
}

static void finish_rolling_up(void *context, bool stored) {
    struct coordinator *coordinator = context;
    coordinator->upkeep.rolling_up = false;
}

static void begin_pruning(struct coordinator *coordinator, double keep_seconds) {
    struct pruning *pruning = writer_add(coordinator->writer, write_pruning, sizeof *pruning,
                                         finish_pruning, coordinator);
    pruning->now = clock_now();
    pruning->before = pruning->now - llround(keep_seconds * MICROSECONDS);
    coordinator->keys.kept_since = MAX(coordinator->keys.kept_since, pruning->before);
    coordinator->upkeep.pruning = pruning;
}

void upkeep_tick(struct coordinator *coordinator) {
    double now = clock_steady(), keep_seconds = coordinator->pool.rules.keep_seconds;
    if (writer_trouble(coordinator->writer))
        return;
    if (now >= coordinator->upkeep.roll_up_due && !coordinator->upkeep.rolling_up) {
        coordinator->upkeep.roll_up_due = now + ROLL_UP_SECONDS;
        coordinator->upkeep.rolling_up = true;
        writer_add(coordinator->writer, history_roll_up, 0, finish_rolling_up, coordinator);
    }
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
    writer_add(coordinator->writer, history_roll_up, 0, read_when_rolled_up, pending);
}
