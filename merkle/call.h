// One call of the library: its options, the device that they lead to, its progress and its outcome.
// A function that takes a call and fails returns false, having set the status and the message.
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
    int gpu;             // That holds a buffer, and after merkle_choose() that does the work.
    bool has_gpu_memory; // Managed memory is on no one GPU.
    uint64_t done, reported, total;
};

__attribute__((format(printf, 3, 4))) void
merkle_explain(struct merkle_call *call, enum adit_merkle_status status, const char *format, ...);

// For `return merkle_fail(call, BAD_SHAPE, "...")`.
#define merkle_fail(call, status, ...)                                                             \
    (merkle_explain(call, ADIT_MERKLE_##status, __VA_ARGS__), false)

// For a call that works on buffers. Each is then admitted, and last the device is chosen.
bool merkle_take_options(struct merkle_call *call, const struct adit_merkle_options *options);

// Checks that `bytes` at `pointer` are what the caller says they are, as far as can be known.
bool merkle_admit(struct merkle_call *call, const char *name, const void *pointer, uint64_t bytes,
                  size_t alignment, enum adit_merkle_memory memory);

bool merkle_choose(struct merkle_call *call);

// Checks that a struct's reserved words are zero.
bool merkle_check_reserved(struct merkle_call *call, const char *name, const void *reserved,
                           size_t bytes);

// Each counts permutations, and fails if the caller cancels.
bool merkle_begin(struct merkle_call *call, uint64_t total);
bool merkle_advance(struct merkle_call *call, uint64_t more);
