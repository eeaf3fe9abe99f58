// The kernels' launches. All memory is the GPU's.
#pragma once

#include <cuda_runtime_api.h>

#include "merkle/sponges.h"

#ifdef __cplusplus
extern "C" {
#endif

// The tail kernel hashes all of a tree's top levels in one block. It is quickest from a level of
// this many nodes: a wider level is done sooner by a launch of its own.
enum { MERKLE_TAIL_NODES = 32 };

struct merkle_queue {
    cudaStream_t stream;
    int multiprocessors;
};

// Gives the current GPU the permutation's table, unless it has it. This must precede any launch.
cudaError_t merkle_load_table(cudaStream_t stream);

// Leaves of any layout, parents or states: from 1 to 2^31 sponges.
cudaError_t merkle_launch_sponges(struct merkle_queue queue, struct merkle_sponges sponges);

// Every level above the one that begins at node `finished`.
cudaError_t merkle_launch_tail(struct merkle_queue queue, struct adit_merkle_node *nodes,
                               uint32_t finished);

#ifdef __cplusplus
}
#endif
