// One call of the library: its options, its device, its progress and its outcome. A function that
// takes a call and fails returns false, having set the status and the message.
#pragma once

#include <adit/merkle.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

enum { MERKLE_NO_GPU = -1, MERKLE_THREADS_MAX = 4096 };

struct merkle_call {
    struct adit_merkle_error *error; // May be NULL.
    enum adit_merkle_status status;
    struct adit_merkle_options options;
    int gpu;             // The GPU that holds a buffer, and later the one chosen for the work.
    bool has_gpu_memory; // Even if `gpu` is not set, as managed memory is on no one GPU.
    uint64_t done, reported, total;
};

__attribute__((format(printf, 3, 4))) void
merkle_set_error(struct merkle_call *call, enum adit_merkle_status status, const char *format, ...);

// For `return merkle_fail(call, BAD_SHAPE, "...")`.
#define merkle_fail(call, status, ...)                                                             \
    (merkle_set_error(call, ADIT_MERKLE_##status, __VA_ARGS__), false)

// These report progress, in permutations, and fail if the caller cancels.
bool merkle_begin(struct merkle_call *call, uint64_t total);
bool merkle_advance(struct merkle_call *call, uint64_t more);
