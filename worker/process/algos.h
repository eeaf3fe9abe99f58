// The mining algorithms that a device process offers its pool. The tuning of each is put off until
// the pool leases it, as most pools mine only one.
#pragma once

#include "worker/state/shared_state.h"

struct offered_algos {
    struct shared_state *shared;
    bool untuned[ALGO_MAX];
};

// Before the threads start: prepares the device for each algorithm, and adds it to the request.
MUST_USE bool offered_algos_open(struct offered_algos *algos, struct shared_state *shared,
                                 struct error *error);

// The rest are called with the mutex held.

// The algorithm that the device should be tuned for before it searches on, or NULL.
const struct algo *offered_algos_to_tune(const struct offered_algos *algos);

// Tunes the device for `shared->algo` with the mutex released, and stops early if the pool moves to
// other work. No launch may be in flight.
MUST_USE bool offered_algos_tune(struct offered_algos *algos, struct error *error);
