// One call's use of its GPU: its streams, its memory, and the caller's context to restore.
#pragma once

#include "merkle/call.h"
#include "merkle/cuda/driver.h"
#include "merkle/cuda/kernels.h"

enum { MERKLE_QUEUES = 2 };

struct merkle_session {
    struct merkle_call *call;
    CUcontext callers_context;
    bool opened;
    struct merkle_queue queues[MERKLE_QUEUES]; // The first has the caller's stream.
    uint64_t queued[MERKLE_QUEUES];            // Permutations in each, not yet known to be done.
    void *memory, *pinned;
};

// Makes call->gpu current, and waits for the caller's stream. merkle_session_close() must follow,
// even if this fails.
bool merkle_session_open(struct merkle_session *session, struct merkle_call *call);

// Waits for whatever is still queued, frees everything, and gives the thread its context back.
void merkle_session_close(struct merkle_session *session);

// Fails the call unless `code` is success. `doing` follows "cannot".
bool merkle_check(struct merkle_session *session, cudaError_t code, const char *doing);

// Sets session->memory, once. For 0 bytes it is NULL.
bool merkle_allocate(struct merkle_session *session, size_t bytes);

// Sets session->pinned, once, unless the host has no such memory to give.
void merkle_try_to_pin(struct merkle_session *session, size_t bytes);

// Queues copies between any kinds of memory.
bool merkle_transfer(struct merkle_session *session, unsigned queue,
                     const struct merkle_copy *copies, size_t count);

// Waits for a queue to empty, and reports its progress.
bool merkle_wait(struct merkle_session *session, unsigned queue);
