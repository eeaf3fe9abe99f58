// A tree on a GPU. A large level goes in pieces to two streams by turns, so that each piece fills
// the multiprocessors as the last one drains, and a piece from the host is copied while the last
// one is hashed. So the GPU never holds more of a host's matrix than two pieces.
#include "merkle/gpu.h"

#include <sys/param.h>

#include "merkle/cuda/session.h"
#include "merkle/parallel_for.h"

// A piece is some 15 ms of an H100's work, unless its sponges would then be too few to fill one.
// From the host it is at most 32 MiB, or one sponge.
enum { PIECE_PERMUTATIONS = 1 << 23, PIECE_SPONGES_MIN = 1 << 16, PIECE_WORDS_FROM_HOST = 1 << 22 };

// The driver copies pageable memory on one thread, far more slowly than the GPU hashes it. Several
// threads can gather pieces into pinned memory, but pinning that pays only over many pieces.
enum { PIECES_WORTH_PINNING = 16, GATHERING_THREADS = 8, GATHERING_BYTES = 1 << 18 };

// Room for a piece in each queue, of words that are on the host.
struct buffers {
    uint64_t *on_gpu, *pinned; // The second may be NULL.
};

static uint64_t piece_of(const struct merkle_sponges *sponges, bool from_host) {
    uint64_t most = from_host ? MAX(1, PIECE_WORDS_FROM_HOST / sponges->length)
                              : MAX(PIECE_SPONGES_MIN, PIECE_PERMUTATIONS / merkle_blocks(sponges));
    return MIN(sponges->count, UINT64_C(1) << (63 - __builtin_clzll(most)));
}

static bool prepare_to_hash(struct merkle_visit *visit, struct merkle_call *call) {
    return merkle_arrive(visit, call) &&
           merkle_check(visit, merkle_load_table(visit->queues[0].stream), "load its kernels");
}

static bool copy_bytes(struct merkle_visit *visit, unsigned queue, void *to, const void *from,
                       size_t bytes) {
    return merkle_transfer(visit, queue, &(struct merkle_copy){to, from, bytes, bytes, 1}, 1);
}

static void gather_part(const void *context, uint64_t first, uint64_t count) {
    const struct merkle_copy *copies = context;
    for (size_t i = 0; i < MERKLE_PACK_COPIES && copies[i].to; i++)
        merkle_copy_part(&copies[i], first, count);
}

// Brings the piece's words to the queue's buffer, where it then reads them.
static bool enqueue_words(struct merkle_visit *visit, unsigned queue, struct merkle_sponges *piece,
                          struct buffers buffers) {
    size_t words = piece->count * piece->length, bytes = words * sizeof(uint64_t);
    uint64_t *on_gpu = buffers.on_gpu + queue * words;
    uint64_t *packed = buffers.pinned ? buffers.pinned + queue * words : on_gpu;
    struct merkle_copy copies[MERKLE_PACK_COPIES] = {0};
    size_t count = merkle_pack(piece, packed, copies);
    piece->words = on_gpu;
    if (!buffers.pinned)
        return merkle_transfer(visit, queue, copies, count);
    struct merkle_chore chore = {gather_part, copies, bytes / count, GATHERING_BYTES,
                                 GATHERING_THREADS};
    return merkle_share(visit->call, &chore) && copy_bytes(visit, queue, on_gpu, packed, bytes);
}

static bool enqueue_piece(struct merkle_visit *visit, unsigned queue, struct merkle_sponges piece,
                          const struct buffers *buffers) {
    visit->queued[queue] += piece.count * merkle_blocks(&piece);
    return (!buffers || enqueue_words(visit, queue, &piece, *buffers)) &&
           merkle_check(visit, merkle_launch_sponges(visit->queues[queue], piece),
                        "start a kernel");
}

// `buffers` is NULL if the words are on the GPU. Whatever is put into the first queue afterwards
// sees the whole level, so levels of one piece follow each other with no wait.
static bool enqueue_level(struct merkle_visit *visit, struct merkle_sponges level,
                          const struct buffers *buffers) {
    uint64_t piece = piece_of(&level, buffers);
    if (piece == level.count)
        return enqueue_piece(visit, 0, level, buffers);
    for (uint64_t first = 0; first < level.count; first += piece) {
        unsigned queue = (unsigned)(first / piece % MERKLE_QUEUES);
        if (!merkle_wait(visit, queue) ||
            !enqueue_piece(visit, queue, merkle_slice(&level, first, piece), buffers))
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
    uint64_t piece = from_host ? piece_of(&leaves, true) : 0;
    size_t buffer_bytes =
        MIN(leaves.count, MERKLE_QUEUES * piece) * leaves.length * sizeof(uint64_t);
    size_t tree_bytes = (2 * leaves.count - 1) * sizeof *root;
    if (!merkle_allocate(visit, buffer_bytes + (in_place ? 0 : tree_bytes)))
        return false;
    if (from_host && leaves.count >= PIECES_WORTH_PINNING * piece &&
        !merkle_gpu_locate(leaves.words).pinned)
        merkle_try_to_pin(visit, buffer_bytes);

    struct buffers buffers = {visit->memory, visit->pinned};
    struct adit_merkle_node *nodes =
        in_place ? tree->nodes : (void *)((char *)visit->memory + buffer_bytes);
    leaves.level = &nodes[leaves.count - 1];
    return enqueue_level(visit, leaves, from_host ? &buffers : NULL) &&
           enqueue_parents(visit, nodes, leaves.count) &&
           (in_place || !tree->nodes || copy_bytes(visit, 0, tree->nodes, nodes, tree_bytes)) &&
           copy_bytes(visit, 0, root, nodes, sizeof *root) && merkle_wait(visit, 0);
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

static bool enqueue_states(struct merkle_visit *visit, uint64_t *states, uint64_t count,
                           bool from_host) {
    if (!from_host)
        return enqueue_level(visit, merkle_states(states, count), NULL);
    size_t bytes = count * RPX_WIDTH * sizeof *states;
    return merkle_allocate(visit, bytes) && copy_bytes(visit, 0, visit->memory, states, bytes) &&
           enqueue_level(visit, merkle_states(visit->memory, count), NULL) &&
           copy_bytes(visit, 0, states, visit->memory, bytes);
}

bool merkle_gpu_permute(struct merkle_call *call, uint64_t *states, uint64_t count,
                        enum adit_merkle_memory memory) {
    struct merkle_visit visit;
    bool permuted = prepare_to_hash(&visit, call) &&
                    enqueue_states(&visit, states, count, memory == ADIT_MERKLE_HOST_MEMORY) &&
                    merkle_wait(&visit, 0);
    merkle_leave(&visit);
    return permuted;
}

bool merkle_gpu_read(struct merkle_call *call, const struct merkle_copy *copies, size_t count) {
    struct merkle_visit visit;
    bool read = merkle_arrive(&visit, call) && merkle_transfer(&visit, 0, copies, count) &&
                merkle_wait(&visit, 0);
    merkle_leave(&visit);
    return read;
}
