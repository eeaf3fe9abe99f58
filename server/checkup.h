// One look at the workers, the blocks and the disk, for what an operator would want to be told.
#pragma once

#include "db/db.h"
#include "proto/alert.h"
#include "server/coordinator.h"

struct checkup {
    struct coordinator_status status;
    double hot_celsius, slow_percent, low_gigabytes;
    unsigned kinds;      // A bit for each that is looked for.
    int64_t now, window; // Speed is judged over so many seconds.

    struct alert *findings; // For the caller to free. An event has its time.
    size_t count, capacity;
};

// For a reader's thread.
void checkup_run(struct checkup *checkup, struct db *db);
