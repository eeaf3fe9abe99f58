// The conditions that raise alerts. One run looks at the disk, the books, the workers, the blocks
// and the upstreams, and lists what an operator would want to be told.
#pragma once

#include "proto/alert.h"
#include "server/alerts/live_workers.h"
#include "server/alerts/task_watch.h"
#include "server/data_folder/data_folder.h"
#include "server/upstream/failover.h"

struct alert_limits {
    double seconds; // How long a condition must last to begin an alert, or be absent to end it.
    double hot_celsius, slow_percent, low_gigabytes;
    double backup_hours; // 0 for no limit.
};

struct check_run {
    // Copies of what the loop knows, as the checks run on another thread.
    struct alert_limits limits;
    struct pool_rules rules;
    const struct algo *algo;
    const struct data_folder *folder;
    struct error disk_trouble, books_trouble;
    struct task_health tasks[TASKS];
    bool superseded;
    bool devnet_by_default; // The devnet is being mined, and nobody has asked for it.
    bool has_posted_jobs;
    bool awaits_workers;   // The server has just started, and its workers may not be back yet.
    int64_t speed_seconds; // A worker's speed is judged over so long,
    bool undisturbed;      // and only if nothing has slowed the whole pool in that time.
    int64_t now;

    // Conditions, as debounce_note() takes them, and events with their times. The caller frees the
    // array.
    struct alert *findings;
    size_t count, capacity;
    unsigned checked; // A bit for each kind of condition that the run could judge.
    // Sorted. Silent workers are here, and are not among the findings. The caller frees it too. It
    // is complete only if ALERT_WORKER_SILENT was checked.
    struct live_workers live;
};

// Runs every check but the upstreams'. Call it on a reader's thread. A check whose query fails is
// itself a finding, and the others go on.
void checks_run(struct check_run *run, struct db *db);

// Checks the upstreams. Call it on the loop, after checks_run().
void checks_run_upstreams(struct check_run *run, const struct failover *failover);
