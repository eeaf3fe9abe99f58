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

// Room for one piece for each queue, for a matrix that is in host memory.
struct staging_buffers {
    uint64_t *on_gpu, *pinned; // The second may be NULL.
};

static uint64_t piece_of(const struct merkle_sponges *sponges, bool from_host) {
    uint64_t most = from_host ? MAX(1, PIECE_WORDS_FROM_HOST / sponges->length)
                              : MAX(PIECE_SPONGES_MIN, PIECE_PERMUTATIONS / merkle_blocks(sponges));
    return MIN(sponges->count, UINT64_C(1) << (63 - __builtin_clzll(most)));
}

static bool prepare_to_hash(struct merkle_session *session, struct merkle_call *call) {
    return merkle_session_open(session, call) &&
           merkle_check(session, merkle_load_table(session->queues[0].stream), "load its kernels");
}

static bool copy_bytes(struct merkle_session *session, unsigned queue, void *to, const void *from,
                       size_t bytes) {
    return merkle_transfer(session, queue, &(struct merkle_copy){to, from, bytes, bytes, 1}, 1);
}

static void gather_part(const void *context, uint64_t first, uint64_t count) {
    const struct merkle_copy *copies = context;
    for (size_t i = 0; i < MERKLE_PACK_COPIES && copies[i].to; i++)
        merkle_copy_part(&copies[i], first, count);
}

// Copies the piece's words to the queue's buffer on the GPU, and points the piece there.
static bool enqueue_words(struct merkle_session *session, unsigned queue,
                          struct merkle_sponges *piece, struct staging_buffers buffers) {
    size_t words = piece->count * piece->length, bytes = words * sizeof(uint64_t);
    uint64_t *on_gpu = buffers.on_gpu + queue * words;
    uint64_t *packed = buffers.pinned ? buffers.pinned + queue * words : on_gpu;
    struct merkle_copy copies[MERKLE_PACK_COPIES] = {0};
    size_t count = merkle_pack(piece, packed, copies);
    piece->words = on_gpu;
    if (!buffers.pinned)
        return merkle_transfer(session, queue, copies, count);
    struct merkle_task task = {gather_part, copies, bytes / count, GATHERING_BYTES,
                               GATHERING_THREADS};
    return merkle_parallel_for(session->call, &task) &&
           copy_bytes(session, queue, on_gpu, packed, bytes);
}

static bool enqueue_piece(struct merkle_session *session, unsigned queue,
                          struct merkle_sponges piece, const struct staging_buffers *buffers) {
    session->queued[queue] += piece.count * merkle_blocks(&piece);
    return (!buffers || enqueue_words(session, queue, &piece, *buffers)) &&
           merkle_check(session, merkle_launch_sponges(session->queues[queue], piece),
                        "start a kernel");
}

// `buffers` is NULL if the words are on the GPU. Whatever is put into the first queue afterwards
// sees the whole level, so levels of one piece follow each other with no wait.
static bool enqueue_level(struct merkle_session *session, struct merkle_sponges level,
                          const struct staging_buffers *buffers) {
    uint64_t piece = piece_of(&level, buffers);
    if (piece == level.count)
        return enqueue_piece(session, 0, level, buffers);
    for (uint64_t first = 0; first < level.count; first += piece) {
        unsigned queue = (unsigned)(first / piece % MERKLE_QUEUES);
        if (!merkle_wait(session, queue) ||
            !enqueue_piece(session, queue, merkle_slice(&level, first, piece), buffers))
            return false;
    }
    return merkle_wait(session, 1);
}

static bool enqueue_parents(struct merkle_session *session, struct adit_merkle_node *nodes,
                            uint64_t leaves) {
    uint64_t width = leaves;
    for (; width > MERKLE_TAIL_NODES; width /= 2)
        if (!enqueue_level(session, merkle_parents(nodes, width / 2), NULL))
            return false;
    session->queued[0] += width - 1;
    return width == 1 ||
           merkle_check(session, merkle_launch_tail(session->queues[0], nodes, (uint32_t)width - 1),
                        "start a kernel");
}

static bool build(struct merkle_session *session, struct merkle_sponges leaves, bool from_host,
                  const struct adit_merkle_tree *tree, struct adit_merkle_node *root) {
    bool in_place = tree->memory == ADIT_MERKLE_GPU_MEMORY;
    uint64_t piece = from_host ? piece_of(&leaves, true) : 0;
    size_t buffer_bytes =
        MIN(leaves.count, MERKLE_QUEUES * piece) * leaves.length * sizeof(uint64_t);
    size_t tree_bytes = (2 * leaves.count - 1) * sizeof *root;
    if (!merkle_allocate(session, buffer_bytes + (in_place ? 0 : tree_bytes)))
        return false;
    if (from_host && leaves.count >= PIECES_WORTH_PINNING * piece &&
        !merkle_gpu_locate(leaves.words).pinned)
        merkle_try_to_pin(session, buffer_bytes);

    struct staging_buffers buffers = {session->memory, session->pinned};
    struct adit_merkle_node *nodes =
        in_place ? tree->nodes : (void *)((char *)session->memory + buffer_bytes);
    leaves.level = &nodes[leaves.count - 1];
    return enqueue_level(session, leaves, from_host ? &buffers : NULL) &&
           enqueue_parents(session, nodes, leaves.count) &&
           (in_place || !tree->nodes || copy_bytes(session, 0, tree->nodes, nodes, tree_bytes)) &&
           copy_bytes(session, 0, root, nodes, sizeof *root) && merkle_wait(session, 0);
}

bool merkle_gpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      enum adit_merkle_memory memory, const struct adit_merkle_tree *tree,
                      struct adit_merkle_node *root) {
    struct merkle_session session;
    bool built = prepare_to_hash(&session, call) &&
                 build(&session, leaves, memory == ADIT_MERKLE_HOST_MEMORY, tree, root);
    merkle_session_close(&session);
    return built;
}

static bool enqueue_states(struct merkle_session *session, uint64_t *states, uint64_t count,
                           bool from_host) {
    if (!from_host)
        return enqueue_level(session, merkle_states(states, count), NULL);
    size_t bytes = count * RPX_WIDTH * sizeof *states;
    return merkle_allocate(session, bytes) &&
           copy_bytes(session, 0, session->memory, states, bytes) &&
           enqueue_level(session, merkle_states(session->memory, count), NULL) &&
           copy_bytes(session, 0, states, session->memory, bytes);
}

bool merkle_gpu_permute(struct merkle_call *call, uint64_t *states, uint64_t count,
                        enum adit_merkle_memory memory) {
    struct merkle_session session;
    bool permuted = prepare_to_hash(&session, call) &&
                    enqueue_states(&session, states, count, memory == ADIT_MERKLE_HOST_MEMORY) &&
                    merkle_wait(&session, 0);
    merkle_session_close(&session);
    return permuted;
}

bool merkle_gpu_read(struct merkle_call *call, const struct merkle_copy *copies, size_t count) {
    struct merkle_session session;
    bool read = merkle_session_open(&session, call) &&
                merkle_transfer(&session, 0, copies, count) && merkle_wait(&session, 0);
    merkle_session_close(&session);
    return read;
}
