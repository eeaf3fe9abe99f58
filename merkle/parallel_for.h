// A loop whose iterations are shared among threads, which last only as long as the loop.
#pragma once

#include "merkle/call.h"

struct merkle_task {
    void (*run)(const void *context, uint64_t first, uint64_t count);
    const void *context;
    uint64_t count, batch;      // Items in all, and in each call of `run` but the last.
    uint64_t max_threads;       // The most that the task can keep busy.
    uint64_t permutations_each; // For each item, to report the call's progress.
};

// The caller's thread takes part, so a system that gives no more threads only makes this slower.
bool merkle_parallel_for(struct merkle_call *call, const struct merkle_task *task);
