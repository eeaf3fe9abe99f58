// The public functions that hash: each checks its arguments, and hands the work to one device.
#include "merkle/cpu.h"
#include "merkle/gpu.h"
#include "merkle/matrix.h"

#define STATES_MAX (UINT64_C(1) << 36)

static bool check_root(struct merkle_call *call, const struct adit_merkle_node *root) {
    return merkle_check_buffer(call, "root", root, sizeof *root, 1, ADIT_MERKLE_HOST_MEMORY);
}

static bool build(struct merkle_call *call, const struct merkle_sponges *leaves,
                  enum adit_merkle_memory memory, const struct adit_merkle_tree *tree,
                  struct adit_merkle_node *root) {
    if (!check_root(call, root) || !merkle_choose_device(call) ||
        !merkle_begin(call, leaves->count * merkle_blocks(leaves) + leaves->count - 1))
        return false;
    return call->gpu == MERKLE_NO_GPU ? merkle_cpu_build(call, *leaves, tree->nodes, root)
                                      : merkle_gpu_build(call, *leaves, memory, tree, root);
}

enum adit_merkle_status adit_merkle_root(const struct adit_merkle_matrix *matrix,
                                         struct adit_merkle_node *root,
                                         const struct adit_merkle_options *options,
                                         struct adit_merkle_error *error) {
    struct merkle_call call = {error};
    struct adit_merkle_shape shape;
    struct merkle_sponges leaves;
    if (merkle_take_options(&call, options) && merkle_take_matrix(&call, matrix, &shape, &leaves))
        build(&call, &leaves, matrix->memory, &(struct adit_merkle_tree){0}, root);
    return call.status;
}

enum adit_merkle_status adit_merkle_build(const struct adit_merkle_matrix *matrix,
                                          const struct adit_merkle_tree *tree,
                                          struct adit_merkle_node *root,
                                          const struct adit_merkle_options *options,
                                          struct adit_merkle_error *error) {
    struct merkle_call call = {error};
    struct adit_merkle_shape shape;
    struct merkle_sponges leaves;
    struct adit_merkle_node unwanted;
    if (merkle_take_options(&call, options) && merkle_take_matrix(&call, matrix, &shape, &leaves) &&
        merkle_take_tree(&call, tree, &shape))
        build(&call, &leaves, matrix->memory, tree, root ? root : &unwanted);
    return call.status;
}

static bool permute(struct merkle_call *call, uint64_t *states, uint64_t count,
                    enum adit_merkle_memory memory) {
    if (count > STATES_MAX)
        return merkle_fail(call, BAD_SHAPE, "there may be up to 2^36 states, not %" PRIu64, count);
    if (!merkle_check_buffer(call, "array of states", states, count * RPX_WIDTH * sizeof *states,
                             sizeof *states, memory) ||
        !merkle_choose_device(call) || !merkle_begin(call, count))
        return false;
    return call->gpu == MERKLE_NO_GPU ? merkle_cpu_hash(call, merkle_states(states, count))
                                      : merkle_gpu_permute(call, states, count, memory);
}

enum adit_merkle_status adit_merkle_permute(uint64_t *states, uint64_t count,
                                            enum adit_merkle_memory memory,
                                            const struct adit_merkle_options *options,
                                            struct adit_merkle_error *error) {
    struct merkle_call call = {error};
    if (merkle_take_options(&call, options) && count > 0)
        permute(&call, states, count, memory);
    return call.status;
}
