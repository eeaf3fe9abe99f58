// Stands in for cuda/ in a build without the CUDA Toolkit.
#include "merkle/gpu.h"

#ifndef ADIT_CUDA

static bool refuse(struct merkle_call *call) {
    return merkle_fail(call, NO_GPU, "this library was built without the CUDA Toolkit");
}

uint32_t adit_merkle_gpus(struct adit_merkle_error *error) {
    refuse(&(struct merkle_call){error});
    return 0;
}

struct merkle_place merkle_gpu_locate(const void *pointer) {
    return (struct merkle_place){.gpu = MERKLE_NO_GPU};
}

bool merkle_gpu_await_caller(struct merkle_call *call) {
    return true;
}

bool merkle_gpus_are_broken(void) {
    return false;
}

bool merkle_gpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      enum adit_merkle_memory memory, const struct adit_merkle_tree *tree,
                      struct adit_merkle_node *root) {
    return refuse(call);
}

bool merkle_gpu_permute(struct merkle_call *call, uint64_t *states, uint64_t count,
                        enum adit_merkle_memory memory) {
    return refuse(call);
}

bool merkle_gpu_read(struct merkle_call *call, const struct merkle_copy *copies, size_t count) {
    return refuse(call);
}

#endif
