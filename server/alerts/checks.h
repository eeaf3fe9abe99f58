// One look at the workers, the blocks, the books and the disk, for what an operator would want to
// be told.
#pragma once

#include "db/db.h"
#include "proto/alert.h"
#include "server/coordinator/coordinator.h"

struct checkup {
    struct coordinator_status status;
    double hot_celsius, slow_percent, low_gigabytes, backup_hours;
    int64_t window; // Speed is judged over so many seconds,
    bool calm;      // if nothing has upset the whole pool's within them.
    int64_t now;

    struct alert *findings; // As debounce_note() takes them, or events with their times. Free them.
    size_t count, capacity;
    size_t of_disk; // The first so many do not come from the database.
};

// For a reader's thread.
void checkup_run(struct checkup *checkup, struct db *db);
