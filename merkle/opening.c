// Openings: made from a matrix and its tree, and verified against a root.
#include <string.h>

#include "merkle/gpu.h"
#include "merkle/matrix.h"

enum { DEPTH_MAX = 63 };

// `otherwise` is the status for an opening that does not fit: a bad shape when the opening is being
// made, and a rejection when it is being verified.
static bool check_fit(struct merkle_call *call, const struct adit_merkle_opening *opening,
                      const struct adit_merkle_shape *shape, enum adit_merkle_status otherwise) {
    if (!opening)
        return merkle_fail(call, BAD_ARGUMENT, "the opening is NULL");
    if (opening->leaf >= shape->leaves)
        merkle_set_error(call, otherwise, "there is no leaf %" PRIu64 ": the last is %" PRIu64,
                         opening->leaf, shape->leaves - 1);
    else if (opening->word_count != shape->leaf_words)
        merkle_set_error(call, otherwise,
                         "the opening has %" PRIu64 " words, but a leaf has %" PRIu64,
                         opening->word_count, shape->leaf_words);
    else if (opening->depth != shape->depth)
        merkle_set_error(call, otherwise,
                         "the opening's depth is %" PRIu64 ", but the tree's is %" PRIu64,
                         opening->depth, shape->depth);
    return call->status == ADIT_MERKLE_OK;
}

static bool check_opening_buffers(struct merkle_call *call,
                                  const struct adit_merkle_opening *opening) {
    return merkle_check_buffer(call, "opening's array of words", opening->words,
                               opening->word_count * sizeof(uint64_t), sizeof(uint64_t),
                               ADIT_MERKLE_HOST_MEMORY) &&
           (opening->depth == 0 || merkle_check_buffer(call, "opening's path", opening->path,
                                                       opening->depth * sizeof *opening->path, 1,
                                                       ADIT_MERKLE_HOST_MEMORY));
}

static bool gather(struct merkle_call *call, const struct merkle_sponges *leaves,
                   const struct adit_merkle_node *nodes,
                   const struct adit_merkle_opening *opening) {
    struct merkle_copy copies[MERKLE_PACK_COPIES + DEPTH_MAX];
    struct merkle_sponges leaf =
        merkle_slice(leaves, merkle_reverse(opening->leaf, leaves->reversed_bits), 1);
    size_t count = merkle_pack(&leaf, opening->words, copies);
    for (uint64_t height = 0; height < opening->depth; height++) {
        uint64_t sibling = (((leaves->count + opening->leaf) >> height) ^ 1) - 1;
        copies[count++] = (struct merkle_copy){&opening->path[height], &nodes[sibling],
                                               sizeof *nodes, sizeof *nodes, 1};
    }
    if (call->has_gpu_memory)
        return merkle_choose_device(call) && merkle_gpu_read(call, copies, count);
    if (!merkle_gpu_await_caller(call))
        return false;
    for (size_t i = 0; i < count; i++)
        merkle_copy_part(&copies[i], 0, SIZE_MAX);
    return true;
}

enum adit_merkle_status adit_merkle_open(const struct adit_merkle_matrix *matrix,
                                         const struct adit_merkle_tree *tree,
                                         const struct adit_merkle_opening *opening,
                                         const struct adit_merkle_options *options,
                                         struct adit_merkle_error *error) {
    struct merkle_call call = {error};
    struct adit_merkle_shape shape;
    struct merkle_sponges leaves;
    if (merkle_take_options(&call, options) && merkle_take_matrix(&call, matrix, &shape, &leaves) &&
        merkle_take_tree(&call, tree, &shape) &&
        check_fit(&call, opening, &shape, ADIT_MERKLE_BAD_SHAPE) &&
        check_opening_buffers(&call, opening))
        gather(&call, &leaves, tree->nodes, opening);
    return call.status;
}

static bool check_shape(struct merkle_call *call, const struct adit_merkle_shape *shape) {
    if (!shape)
        return merkle_fail(call, BAD_ARGUMENT, "the shape is NULL");
    if (shape->depth > DEPTH_MAX || shape->leaves != UINT64_C(1) << shape->depth ||
        shape->leaf_words == 0)
        return merkle_fail(call, BAD_SHAPE,
                           "no tree has %" PRIu64 " leaves of %" PRIu64
                           " words at a depth of %" PRIu64,
                           shape->leaves, shape->leaf_words, shape->depth);
    return merkle_check_reserved(call, "shape", shape->reserved, sizeof shape->reserved);
}

static bool climb(struct merkle_call *call, const struct adit_merkle_opening *opening,
                  const struct adit_merkle_node *root) {
    if (!rpx_node_is_canonical(root->bytes))
        return merkle_fail(call, REJECTED, "the root has a word of p or more");
    uint8_t node[RPX_NODE_SIZE];
    rpx_leaf(opening->words, opening->word_count, node);
    for (uint64_t height = 0; height < opening->depth; height++) {
        const uint8_t *sibling = opening->path[height].bytes;
        if (!rpx_node_is_canonical(sibling))
            return merkle_fail(call, REJECTED,
                               "node %" PRIu64 " of the path has a word of p or more", height);
        bool is_right = opening->leaf >> height & 1;
        rpx_parent(is_right ? sibling : node, is_right ? node : sibling, node);
    }
    return memcmp(node, root->bytes, sizeof node) == 0 ||
           merkle_fail(call, REJECTED, "the opening of leaf %" PRIu64 " leads to another root",
                       opening->leaf);
}

enum adit_merkle_status adit_merkle_verify(const struct adit_merkle_shape *shape,
                                           const struct adit_merkle_node *root,
                                           const struct adit_merkle_opening *opening,
                                           struct adit_merkle_error *error) {
    struct merkle_call call = {error};
    if (check_shape(&call, shape) &&
        merkle_check_buffer(&call, "root", root, sizeof *root, 1, ADIT_MERKLE_HOST_MEMORY) &&
        check_fit(&call, opening, shape, ADIT_MERKLE_REJECTED) &&
        check_opening_buffers(&call, opening))
        climb(&call, opening, root);
    return call.status;
}
