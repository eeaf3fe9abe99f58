// A tree on a GPU. A large level goes in pieces to two streams by turns, so that each piece fills
// the multiprocessors as the last one drains, and a piece from the host is copied while the last
// one is hashed. So the GPU never holds more of a host's matrix than two pieces.
#include "merkle/gpu.h"

#include <sys/param.h>

#include "merkle/cuda/visit.h"

// A piece is some 20 ms of an H100's work, unless its sponges would then be too few to fill one.
enum { PIECE_PERMUTATIONS = 1 << 23, PIECE_SPONGES_MIN = 1 << 16, PIECE_WORDS_FROM_HOST = 1 << 23 };

static uint64_t piece_of(const struct merkle_sponges *sponges, bool from_host) {
    uint64_t most = from_host ? MAX(1, PIECE_WORDS_FROM_HOST / sponges->length)
                              : MAX(PIECE_SPONGES_MIN, PIECE_PERMUTATIONS / merkle_blocks(sponges));
    return MIN(sponges->count, UINT64_C(1) << (63 - __builtin_clzll(most)));
}

static bool prepare_to_hash(struct merkle_visit *visit, struct merkle_call *call) {
    return merkle_arrive(visit, call) &&
           merkle_check(visit, merkle_load_table(visit->queues[0].stream), "load its kernels");
}

static bool copy_bytes(struct merkle_visit *visit, void *to, const void *from, size_t bytes) {
    return merkle_transfer(visit, 0, (struct merkle_copy){to, from, bytes, bytes, 1});
}

// With a `buffer`, the piece's words are first brought there.
static bool enqueue_piece(struct merkle_visit *visit, unsigned queue, struct merkle_sponges piece,
                          uint64_t *buffer) {
    struct merkle_copy copies[MERKLE_PACK_COPIES];
    size_t count = buffer ? merkle_pack(&piece, buffer, copies) : 0;
    for (size_t i = 0; i < count; i++)
        if (!merkle_transfer(visit, queue, copies[i]))
            return false;
    visit->queued[queue] += piece.count * merkle_blocks(&piece);
    return merkle_check(visit, merkle_launch_sponges(visit->queues[queue], piece),
                        "start a kernel");
}

// Words from the host need `buffers` for a piece in each queue. Whatever is put into the first
// queue afterwards sees the whole level, so levels of one piece follow each other with no wait.
static bool enqueue_level(struct merkle_visit *visit, struct merkle_sponges level,
                          uint64_t *buffers) {
    uint64_t piece = piece_of(&level, buffers);
    if (piece == level.count)
        return enqueue_piece(visit, 0, level, buffers);
    for (uint64_t first = 0; first < level.count; first += piece) {
        unsigned queue = (unsigned)(first / piece % MERKLE_QUEUES);
        uint64_t *buffer = buffers ? buffers + queue * piece * level.length : NULL;
        if (!merkle_wait(visit, queue) ||
            !enqueue_piece(visit, queue, merkle_slice(&level, first, piece), buffer))
            return false;
    }
    return merkle_wait(visit, 1);
}

static bool enqueue_parents(struct merkle_visit *visit, struct adit_merkle_node *nodes,
                            uint64_t leaves) {
    uint64_t width = leaves;
    for (; width > MERKLE_TAIL_NODES; width /= 2)
        if (!enqueue_level(visit, merkle_parents(nodes, width / 2), NULL))
            return false;
    visit->queued[0] += width - 1;
    return width == 1 ||
           merkle_check(visit, merkle_launch_tail(visit->queues[0], nodes, (uint32_t)width - 1),
                        "start a kernel");
}

static bool build(struct merkle_visit *visit, struct merkle_sponges leaves, bool from_host,
                  const struct adit_merkle_tree *tree, struct adit_merkle_node *root) {
    bool in_place = tree->memory == ADIT_MERKLE_GPU_MEMORY;
    size_t tree_bytes = (2 * leaves.count - 1) * sizeof *root;
    size_t buffer_words =
        from_host ? MIN(leaves.count, MERKLE_QUEUES * piece_of(&leaves, true)) * leaves.length : 0;
    if (!merkle_allocate(visit, buffer_words * sizeof(uint64_t) + (in_place ? 0 : tree_bytes)))
        return false;
    uint64_t *memory = visit->memory;
    struct adit_merkle_node *nodes = in_place ? tree->nodes : (void *)(memory + buffer_words);
    leaves.level = &nodes[leaves.count - 1];
    return enqueue_level(visit, leaves, from_host ? memory : NULL) &&
           enqueue_parents(visit, nodes, leaves.count) &&
           (in_place || !tree->nodes || copy_bytes(visit, tree->nodes, nodes, tree_bytes)) &&
           copy_bytes(visit, root, nodes, sizeof *root) && merkle_wait(visit, 0);
}

bool merkle_gpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      enum adit_merkle_memory memory, const struct adit_merkle_tree *tree,
                      struct adit_merkle_node *root) {
    struct merkle_visit visit;
    bool built = prepare_to_hash(&visit, call) &&
                 build(&visit, leaves, memory == ADIT_MERKLE_HOST_MEMORY, tree, root);
    merkle_leave(&visit);
    return built;
}

static bool enqueue_probe(struct merkle_visit *visit, uint64_t *states, uint64_t count) {
    visit->queued[0] += count;
    return merkle_check(visit, merkle_launch_probe(visit->queues[0], states, count),
                        "start a kernel");
}

static bool enqueue_probe_from_host(struct merkle_visit *visit, uint64_t *states, uint64_t count) {
    size_t bytes = count * RPX_WIDTH * sizeof *states;
    return merkle_allocate(visit, bytes) && copy_bytes(visit, visit->memory, states, bytes) &&
           enqueue_probe(visit, visit->memory, count) &&
           copy_bytes(visit, states, visit->memory, bytes);
}

bool merkle_gpu_permute(struct merkle_call *call, uint64_t *states, uint64_t count,
                        enum adit_merkle_memory memory) {
    struct merkle_visit visit;
    bool permuted = prepare_to_hash(&visit, call) &&
                    (memory == ADIT_MERKLE_HOST_MEMORY ? enqueue_probe_from_host
                                                       : enqueue_probe)(&visit, states, count) &&
                    merkle_wait(&visit, 0);
    merkle_leave(&visit);
    return permuted;
}

bool merkle_gpu_read(struct merkle_call *call, const struct merkle_copy *copies, size_t count) {
    struct merkle_visit visit;
    bool well = merkle_arrive(&visit, call);
    for (size_t i = 0; well && i < count; i++)
        well = merkle_transfer(&visit, 0, copies[i]);
    well = well && merkle_wait(&visit, 0);
    merkle_leave(&visit);
    return well;
}
