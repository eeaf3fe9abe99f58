// Threads that share a chore, and last only as long as it does.
#pragma once

#include "merkle/call.h"

struct merkle_chore {
    void (*run)(const void *context, uint64_t first, uint64_t count);
    const void *context;
    uint64_t count, batch;      // Of items: in all, and to each call of `run` but the last.
    uint64_t threads_most;      // That the chore can keep busy.
    uint64_t permutations_each; // Of an item, for the call's progress.
};

// The caller's thread takes part, so a system that gives no more threads only makes this slower.
bool merkle_share(struct merkle_call *call, const struct merkle_chore *chore);
