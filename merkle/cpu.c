#include "merkle/cpu.h"

#include <stdlib.h>

#include "kernels/bytes.h"
#include "kernels/rpx/many.h"
#include "merkle/parallel_for.h"

// A batch of 8 sponges fills the widest vectors, and reads a whole cache line of each column. Short
// sponges go in larger batches, so that threads seldom contend for the next one.
enum { BATCH_MIN = 8, BATCH_MAX = 64, PERMUTATIONS_WORTH_A_THREAD = 512, LONG_SPONGE_BLOCKS = 64 };

static uint64_t word_of(const struct merkle_sponges *sponges, uint64_t index, uint32_t k) {
    if (k >= sponges->length)
        return 0;
    uint64_t offset = merkle_offset(sponges, index, k);
    return sponges->kind == MERKLE_PARENTS ? load_be64((const uint8_t *)sponges->words + 8 * offset)
                                           : ((const uint64_t *)sponges->words)[offset];
}

static void store(const struct merkle_sponges *sponges, uint64_t index,
                  const uint64_t state[RPX_WIDTH]) {
    uint8_t *output = merkle_output(sponges, index);
    if (sponges->kind == MERKLE_STATES)
        memcpy(output, state, RPX_WIDTH * sizeof *state);
    else
        rpx_store_node(output, state);
}

static void hash_batch(const void *level, uint64_t first, uint64_t count) {
    const struct merkle_sponges batch = merkle_slice(level, first, count);
    uint64_t states[BATCH_MAX][RPX_WIDTH];
    for (size_t i = 0; i < count; i++)
        for (unsigned lane = RPX_RATE; lane < RPX_WIDTH; lane++)
            states[i][lane] = merkle_capacity(&batch, i, lane);
    for (uint32_t k = 0; k < batch.length; k += RPX_RATE) {
        for (unsigned lane = 0; lane < RPX_RATE; lane++)
            for (size_t i = 0; i < count; i++)
                states[i][lane] = word_of(&batch, i, k + lane);
        rpx_permute_many(states, count);
    }
    for (size_t i = 0; i < count; i++)
        store(&batch, i, states[i]);
}

bool merkle_cpu_hash(struct merkle_call *call, struct merkle_sponges level) {
    uint64_t blocks = merkle_blocks(&level);
    struct merkle_task task = {
        .run = hash_batch,
        .context = &level,
        .count = level.count,
        .batch = blocks < LONG_SPONGE_BLOCKS ? BATCH_MAX : BATCH_MIN,
        .max_threads = level.count * blocks / PERMUTATIONS_WORTH_A_THREAD,
        .permutations_each = blocks,
    };
    return merkle_parallel_for(call, &task);
}

bool merkle_cpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      struct adit_merkle_node *nodes, struct adit_merkle_node *root) {
    size_t bytes = (2 * leaves.count - 1) * sizeof *nodes;
    struct adit_merkle_node *own = NULL;
    if (!nodes && !(nodes = own = malloc(bytes)))
        return merkle_fail(call, NO_MEMORY, "the host is out of memory: the tree needs %zu bytes",
                           bytes);
    leaves.level = &nodes[leaves.count - 1];
    bool built = merkle_cpu_hash(call, leaves);
    for (uint64_t count = leaves.count / 2; built && count > 0; count /= 2)
        built = merkle_cpu_hash(call, merkle_parents(nodes, count));
    if (built)
        *root = nodes[0];
    free(own);
    return built;
}
