// The library's work on a GPU: in cuda/, or refused by no_gpu.c.
#pragma once

#include "merkle/call.h"
#include "merkle/sponges.h"

struct merkle_place {
    bool on_gpu;  // True for managed memory too, whose `gpu` is MERKLE_NO_GPU.
    int gpu;      // MERKLE_NO_GPU for whatever the host can read.
    size_t bytes; // If on a GPU, from the pointer to the end of its allocation.
    bool pinned;
};

// Does not start CUDA in a process that has not started it.
struct merkle_place merkle_gpu_locate(const void *pointer);

// Waits for the caller's stream, which may still be filling host memory that the CPU is to read.
bool merkle_gpu_await_caller(struct merkle_call *call);

// Whether a driver is installed and fails. Having no driver, or no GPU, is not being broken.
bool merkle_gpus_are_broken(void);

// These work on call->gpu.

// The leaves' words are in `memory`. With no tree->nodes, only the root is kept.
bool merkle_gpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      enum adit_merkle_memory memory, const struct adit_merkle_tree *tree,
                      struct adit_merkle_node *root);

bool merkle_gpu_permute(struct merkle_call *call, uint64_t *states, uint64_t count,
                        enum adit_merkle_memory memory);

// Copies to host memory, from either kind of memory.
bool merkle_gpu_read(struct merkle_call *call, const struct merkle_copy *copies, size_t count);
