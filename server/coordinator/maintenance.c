#include "server/coordinator/maintenance.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/ledger/tree.h"
#include "db/pool/history.h"
#include "server/payouts/settlement.h"

enum {
    ROLL_UP_SECONDS = 1, // Claims wait for each roll-up, so each must be small.
    HASH_SECONDS = 1,
    PRUNE_SECONDS = 60,
    WARNING_SECONDS = 3600,
    TREES_AT_ONCE = 5,
    CATCH_UP_PACE = 24,
};

// How much of each tick goes to each unfinished tree. The trees must keep up with the blocks.
#define SECONDS_PER_TREE 0.01

struct maintenance {
    const struct services *services;
    double keep_seconds;
    struct next_block next;
    int64_t kept_since;
    int64_t aged_to; // Pruning's own idea of the time: see advance_age().
    double aged_at;  // When aged_to was set. This and the rest are on the steady clock.
    double roll_up_due, hash_due, prune_due, warning_due;
    bool hashing, pruning;
};

struct pruning {
    struct maintenance *maintenance;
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

// The next write is left to the tick, as the writer may be closing.
static void finish_pruning(void *payload, bool stored) {
    const struct pruning *pruning = payload;
    struct maintenance *maintenance = pruning->maintenance;
    maintenance->pruning = false;
    if (stored && pruning->more)
        maintenance->prune_due = 0;
    if (stored && pruning->obstacle && clock_steady() >= maintenance->warning_due) {
        maintenance->warning_due = clock_steady() + WARNING_SECONDS;
        log_warning("old shares are not being removed, as block %" PRId64
                    " of `adit blocks` is not settled, or has no root yet",
                    pruning->obstacle);
    }
}

// A clock that is wrongly ahead must not make everything look old. So pruning keeps a time of its
// own. After the clock jumps or the server has been down, that time catches up at no more than
// CATCH_UP_PACE seconds a second.
static int64_t advance_age(struct maintenance *maintenance, double steady) {
    double elapsed = maintenance->aged_at > 0 ? steady - maintenance->aged_at : 0;
    int64_t now = clock_now(), most = llround(CATCH_UP_PACE * elapsed * MICROSECONDS);
    maintenance->aged_at = steady;
    return maintenance->aged_to =
               maintenance->aged_to ? MIN(now, maintenance->aged_to + most) : now;
}

static void begin_pruning(struct maintenance *maintenance, double steady) {
    struct pruning *pruning = writer_add(maintenance->services->writer, write_pruning,
                                         sizeof *pruning, finish_pruning, NULL);
    int64_t now = advance_age(maintenance, steady);
    int64_t before = now - llround(maintenance->keep_seconds * MICROSECONDS);
    *pruning = (struct pruning){maintenance, before, now, maintenance->next};
    maintenance->kept_since = MAX(maintenance->kept_since, before);
    maintenance->prune_due = steady + fmin(maintenance->keep_seconds / 10, PRUNE_SECONDS);
    maintenance->pruning = true;
}

struct tree_hashing {
    struct maintenance *maintenance;
    bool more;
};

static void write_hashing(struct db *db, void *payload) {
    struct tree_hashing *hashing = payload;
    int64_t trees = tree_count_unfinished(db);
    double until = clock_steady() + SECONDS_PER_TREE * (double)MIN(trees, TREES_AT_ONCE);
    while ((hashing->more = tree_extend(db)) && clock_steady() < until)
        continue;
}

static void finish_hashing(void *payload, bool stored) {
    const struct tree_hashing *hashing = payload;
    hashing->maintenance->hashing = false;
    if (stored && hashing->more)
        hashing->maintenance->hash_due = 0;
}

static void begin_hashing(struct maintenance *maintenance, double steady) {
    struct tree_hashing *hashing = writer_add(maintenance->services->writer, write_hashing,
                                              sizeof *hashing, finish_hashing, NULL);
    hashing->maintenance = maintenance;
    maintenance->hash_due = steady + HASH_SECONDS;
    maintenance->hashing = true;
}

void maintenance_tick(struct maintenance *maintenance) {
    struct writer *writer = maintenance->services->writer;
    double now = clock_steady();
    if (writer_trouble(writer))
        return;
    if (now >= maintenance->roll_up_due) {
        maintenance->roll_up_due = now + ROLL_UP_SECONDS;
        writer_add(writer, history_roll_up, 0, NULL, NULL);
    }
    if (now >= maintenance->hash_due && !maintenance->hashing)
        begin_hashing(maintenance, now);
    if (now >= maintenance->prune_due && !maintenance->pruning && maintenance->keep_seconds > 0)
        begin_pruning(maintenance, now);
}

void maintenance_keep(struct maintenance *maintenance, double seconds,
                      const struct next_block *next) {
    maintenance->keep_seconds = seconds;
    maintenance->next = *next;
    maintenance->prune_due = 0;
}

int64_t maintenance_kept_since(const struct maintenance *maintenance) {
    return maintenance->kept_since;
}

struct maintenance *maintenance_open(const struct services *services,
                                     const struct pool_record *pool) {
    struct maintenance *maintenance = allocate(sizeof *maintenance);
    *maintenance = (struct maintenance){
        .services = services, .kept_since = pool->kept_since, .aged_to = pool->aged_to};
    return maintenance;
}

void maintenance_close(struct maintenance *maintenance) {
    free(maintenance);
}
