#include "server/coordinator/maintenance.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/pool/history.h"
#include "db/pool/misdated.h"
#include "db/pool/shares.h"

enum {
    // A roll-up rewrites each worker's minute, hour and day, however little it adds to them. So it
    // waits this long, unless a check once a second finds much to add.
    ROLL_UP_SECONDS = 10,
    BACKLOG_CHECK_SECONDS = 1,
    PRUNE_SECONDS = 60,
    WARNING_SECONDS = 3600,
};

// Sets of tasks, with a bit for each.
enum {
    BACKLOG_TASKS = 1 << TASK_ROLL_UPS | 1 << TASK_COUNTING | 1 << TASK_SEGMENTS,
    PRUNING_TASKS = 1 << TASK_PRUNE_SHARES | 1 << TASK_PRUNE_RATES | 1 << TASK_PRUNE_RECORDS,
};

struct maintenance {
    const struct services *services;
    double keep_seconds;
    struct next_block next;
    _Atomic uint64_t version; // Of those two settings. The writer's thread reads it.
    int64_t kept_since;
    struct share_scan scan;
    unsigned owed_tasks;
    bool has_rolled_up, has_repaired;                              // Since the start.
    double roll_up_due, backlog_check_due, prune_due, warning_due; // On the steady clock.
};

static void add_if_idle(struct writer *writer, enum task task, task_step *step) {
    if (writer_task_is_idle(writer, task))
        writer_add_task(writer, task, step, 0, NULL, NULL);
}

static void finish_roll_up(void *maintenance, bool stored) {
    ((struct maintenance *)maintenance)->has_rolled_up = true;
}

static void begin_roll_up(struct maintenance *maintenance, double steady) {
    bool is_due = steady >= maintenance->roll_up_due;
    writer_add_task(maintenance->services->writer, TASK_ROLL_UPS,
                    is_due ? history_roll_up : history_roll_up_if_behind, sizeof(struct roll_up),
                    finish_roll_up, maintenance);
    if (is_due)
        maintenance->roll_up_due = steady + ROLL_UP_SECONDS;
}

static bool write_weighing(struct db *db, void *payload) {
    history_weigh_shares(db);
    return false;
}

static void check_backlog(struct maintenance *maintenance, double steady) {
    struct writer *writer = maintenance->services->writer;
    if (writer_task_is_idle(writer, TASK_ROLL_UPS))
        begin_roll_up(maintenance, steady);
    // A roll-up also counts and weighs the new shares. While it fails, they must not pile up until
    // the next block has to do that for all of them at once.
    if (writer_task_trouble(writer, TASK_ROLL_UPS))
        add_if_idle(writer, TASK_COUNTING, write_weighing);
    add_if_idle(writer, TASK_SEGMENTS, shares_add_segment);
    if (maintenance->has_rolled_up)
        maintenance->owed_tasks &= ~(unsigned)BACKLOG_TASKS;
    maintenance->backlog_check_due = steady + BACKLOG_CHECK_SECONDS;
}

static bool write_repair(struct db *db, void *payload) {
    misdated_remove_rates(db, clock_now());
    return false;
}

struct pruning_write {
    struct pruning pruning;
    struct maintenance *maintenance;
    uint64_t version;
    int64_t obstacle;
};

// A pruning can take many minutes, and must not go on by settings that have been corrected.
static bool is_current(const struct pruning_write *write) {
    return write->version == write->maintenance->version;
}

static bool write_share_pruning(struct db *db, void *payload) {
    struct pruning_write *write = payload;
    write->obstacle = prune_obstacle(db, write->pruning.before);
    return is_current(write) && prune_shares(db, &write->pruning);
}

static bool write_rate_pruning(struct db *db, void *payload) {
    const struct pruning_write *write = payload;
    return is_current(write) && prune_rates(db, &write->pruning);
}

static bool write_record_pruning(struct db *db, void *payload) {
    const struct pruning_write *write = payload;
    return is_current(write) && prune_records(db, &write->pruning);
}

static void finish_share_pruning(void *payload, bool stored) {
    const struct pruning_write *write = payload;
    struct maintenance *maintenance = write->maintenance;
    if (stored && is_current(write))
        maintenance->scan = write->pruning.scan;
    if (stored && write->obstacle && clock_steady() >= maintenance->warning_due) {
        maintenance->warning_due = clock_steady() + WARNING_SECONDS;
        log_warning("old shares are not being removed, as block %" PRId64
                    " of `adit blocks` is not settled, or has no root yet",
                    write->obstacle);
    }
}

// Those among the tasks that are idle.
static unsigned idle_tasks(const struct writer *writer, unsigned tasks) {
    for (enum task task = 0; task < TASKS; task++)
        if (!writer_task_is_idle(writer, task))
            tasks &= ~(1U << task);
    return tasks;
}

static void add_pruning(enum task task, task_step *step, write_done *done,
                        const struct pruning_write *write) {
    struct writer *writer = write->maintenance->services->writer;
    *(struct pruning_write *)writer_add_task(writer, task, step, sizeof *write, done, NULL) =
        *write;
}

// Returns the time before which shares have expired. This is no side task, as claims rely on it: in
// a damaged database, it keeps them from reading expired shares.
static int64_t expire(struct maintenance *maintenance, int64_t now) {
    int64_t before = now - llround(maintenance->keep_seconds * MICROSECONDS);
    if (maintenance->keep_seconds > 0)
        maintenance->kept_since = MAX(maintenance->kept_since, before);
    WRITER_QUEUE(maintenance->services->writer, prune_keep_since, int64_t) =
        maintenance->kept_since;
    return before;
}

static void begin_pruning(struct maintenance *maintenance, unsigned tasks) {
    int64_t now = clock_now(), before = expire(maintenance, now);
    struct pruning_write write = {
        {before, now, maintenance->next, maintenance->scan}, maintenance, maintenance->version};
    if (tasks >> TASK_PRUNE_SHARES & 1)
        add_pruning(TASK_PRUNE_SHARES, write_share_pruning, finish_share_pruning, &write);
    if (tasks >> TASK_PRUNE_RATES & 1)
        add_pruning(TASK_PRUNE_RATES, write_rate_pruning, NULL, &write);
    if (tasks >> TASK_PRUNE_RECORDS & 1)
        add_pruning(TASK_PRUNE_RECORDS, write_record_pruning, NULL, &write);
    maintenance->owed_tasks &= ~tasks;
}

// A task that is busy misses a round, but one that is owed begins as soon as it is idle.
static void check_pruning(struct maintenance *maintenance, double steady) {
    bool is_due = steady >= maintenance->prune_due;
    unsigned wanted = is_due ? PRUNING_TASKS : maintenance->owed_tasks & PRUNING_TASKS;
    unsigned tasks = idle_tasks(maintenance->services->writer, wanted);
    if (is_due)
        maintenance->prune_due = steady + fmin(maintenance->keep_seconds / 10, PRUNE_SECONDS);
    if (is_due || tasks)
        begin_pruning(maintenance, tasks);
}

void maintenance_tick(struct maintenance *maintenance) {
    struct writer *writer = maintenance->services->writer;
    double now = clock_steady();
    if (writer_trouble(writer))
        return;
    if (maintenance->has_rolled_up && !maintenance->has_repaired) {
        maintenance->has_repaired = true;
        writer_add_task(writer, TASK_PRUNE_RATES, write_repair, 0, NULL, NULL);
    }
    if (now >= maintenance->backlog_check_due)
        check_backlog(maintenance, now);
    if (maintenance->has_repaired && maintenance->keep_seconds > 0)
        check_pruning(maintenance, now);
}

void maintenance_keep(struct maintenance *maintenance, double seconds,
                      const struct next_block *next) {
    if (seconds != maintenance->keep_seconds)
        maintenance->scan = (struct share_scan){0};
    maintenance->keep_seconds = seconds;
    maintenance->next = *next;
    maintenance->version++;
    maintenance->prune_due = 0;
    maintenance->owed_tasks |= PRUNING_TASKS;
    expire(maintenance, clock_now());
}

unsigned maintenance_owed_tasks(const struct maintenance *maintenance) {
    return maintenance->owed_tasks & (maintenance->keep_seconds > 0 ? ~0U : BACKLOG_TASKS);
}

int64_t maintenance_kept_since(const struct maintenance *maintenance) {
    return maintenance->kept_since;
}

struct maintenance *maintenance_open(const struct services *services,
                                     const struct pool_record *pool) {
    struct maintenance *maintenance = allocate(sizeof *maintenance);
    *maintenance = (struct maintenance){.services = services,
                                        .kept_since = MIN(pool->kept_since, clock_now()),
                                        .owed_tasks = BACKLOG_TASKS};
    return maintenance;
}

void maintenance_close(struct maintenance *maintenance) {
    free(maintenance);
}
