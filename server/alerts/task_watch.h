// Whether each of the writer's side tasks works.
//
// A task that has not failed may still not work: it may not have run yet, or not have come as far
// as a damaged page. So after the start, and after each failure, a task is known to work only once
// it has done all that it had to do.
#pragma once

#include "db/writer.h"
#include "server/payouts/settler.h"

struct task_health {
    struct error trouble; // Why it is failing, or "".
    bool works;           // With neither this nor a trouble, it is too soon to tell.
};

// Call this at each tick, on an array that starts zeroed. `owed` has a bit for each task with work
// that the writer has not been given yet. The settler may be NULL.
void task_watch_update(struct task_health tasks[TASKS], const struct writer *writer,
                       const struct settler *settler, unsigned owed);
