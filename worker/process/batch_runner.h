// The search thread's side of ECM: runs the batch queue on the device, a short step at a time.
#pragma once

#include "worker/ecm/engine.h"
#include "worker/state/shared_state.h"

struct batch_runner {
    struct shared_state *shared;
    struct ecm_engine *engine;
    struct ecm_batch *batch;    // The curves of the queue's `on_device`, once they have begun.
    double check_at;            // When the next self-test is due.
    double save_at;             // When the next checkpoint is due.
    double saved_done;          // The batch's progress at its last checkpoint.
    int reservations;           // The file of reservation.h, or -1.
    bool reserved;              // The batch has yet to take the memory that is reserved for it.
    struct ecm_bounds declined; // Of the last batch that was declined. That is logged only once.
};

// Before the threads start: offers the pool ECM, if the options allow it. A device that does
// nothing else is prepared for ECM now, and any other when the pool first has curves for it.
MUST_USE bool batch_runner_open(struct batch_runner *runner, struct shared_state *shared,
                                struct error *error);

// Before the device is closed. Takes a zeroed runner too.
void batch_runner_close(struct batch_runner *runner);

// The rest are called with the mutex held.

bool batch_runner_has_work(const struct batch_runner *runner);

// Releases the mutex while the device works. No launch of nonces may be in flight.
MUST_USE bool batch_runner_step(struct batch_runner *runner, struct error *error);
