// A call's stay on its GPU: the streams and the memory that it uses, and the way back.
#pragma once

#include "merkle/call.h"
#include "merkle/cuda/driver.h"
#include "merkle/cuda/kernels.h"

enum { MERKLE_QUEUES = 2 };

struct merkle_visit {
    struct merkle_call *call;
    CUcontext callers_context;
    bool arrived;
    struct merkle_queue queues[MERKLE_QUEUES]; // The first has the caller's stream.
    uint64_t queued[MERKLE_QUEUES];            // Permutations in each, not yet known to be done.
    void *memory, *pinned;
};

// Makes call->gpu current, and waits for the caller's stream. Even if it fails, merkle_leave() must
// follow.
bool merkle_arrive(struct merkle_visit *visit, struct merkle_call *call);

// Waits for whatever is still queued, frees everything, and gives the thread its context back.
void merkle_leave(struct merkle_visit *visit);

// Fails the call unless `code` is success. `doing` follows "cannot".
bool merkle_check(struct merkle_visit *visit, cudaError_t code, const char *doing);

// Sets visit->memory, once. For 0 bytes it is NULL.
bool merkle_allocate(struct merkle_visit *visit, size_t bytes);

// Sets visit->pinned, once, unless the host has no such memory to give.
void merkle_try_to_pin(struct merkle_visit *visit, size_t bytes);

// Queues copies between any kinds of memory.
bool merkle_transfer(struct merkle_visit *visit, unsigned queue, const struct merkle_copy *copies,
                     size_t count);

// Waits for a queue to empty, and reports its progress.
bool merkle_wait(struct merkle_visit *visit, unsigned queue);
