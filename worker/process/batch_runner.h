// The miner's side of factoring: runs the shift's errands on its device, a short step at a time.
#pragma once

#include "proto/ecm/batch.h"
#include "worker/ecm/engine.h"

struct shift;

struct batch_runner {
    struct batch_request request; // Gains a width as each is prepared.
    struct ecm_engine *engine;    // This and the rest are the miner's alone.
    struct ecm_batch *batch;
    double check_due;
};

static inline bool batch_runner_is_ready(const struct batch_runner *runner) {
    return runner->request.room_count == ECM_WIDTHS;
}

// Before the threads start: offers factoring, if the options allow it. A device that will do
// nothing else is prepared now, and any other when it is first called.
MUST_USE bool batch_runner_open(struct shift *shift, struct error *error);

// Before the device is closed.
void batch_runner_close(struct batch_runner *runner);

// These are called with the mutex held.

bool batch_runner_has_work(const struct shift *shift);

// Releases the mutex while the device works. No launch of nonces may be in flight.
MUST_USE bool batch_runner_step(struct shift *shift, struct error *error);
