#include "merkle/cpu.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "kernels/bytes.h"

static void rpx_permute_many(uint64_t (*states)[RPX_WIDTH], size_t count) {
    for (size_t i = 0; i < count; i++)
        rpx_permute(states[i]);
}

// A batch fills the widest vectors, and reads whole cache lines of a column.
enum { BATCH = 32, PERMUTATIONS_WORTH_A_THREAD = 256 };

// Items that threads take in batches, until none is left.
struct chore {
    void (*run)(void *items, uint64_t first, size_t count);
    void *items;
    uint64_t count, permutations_each;
    _Atomic uint64_t taken, unreported;
};

static bool take_batch(struct chore *chore) {
    uint64_t first = atomic_fetch_add(&chore->taken, BATCH);
    if (first >= chore->count)
        return false;
    size_t count = MIN(BATCH, chore->count - first);
    chore->run(chore->items, first, count);
    chore->unreported += count * chore->permutations_each;
    return true;
}

static void *help(void *chore) {
    while (take_batch(chore))
        continue;
    return NULL;
}

static uint64_t threads_for(const struct merkle_call *call, const struct chore *chore) {
    uint64_t worth = chore->count * chore->permutations_each / PERMUTATIONS_WORTH_A_THREAD;
    uint64_t most = MIN(worth, chore->count / BATCH), threads = call->options.threads;
    cpu_set_t allowed;
    if (threads == 0)
        threads = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                      ? (uint64_t)CPU_COUNT(&allowed)
                      : (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);
    return MAX(1, MIN(threads, most));
}

// The caller's thread takes part, so a system that gives no more threads only makes this slower.
static bool share(struct merkle_call *call, struct chore *chore) {
    uint64_t threads = threads_for(call, chore), started = 0;
    pthread_t *helpers = calloc(threads, sizeof *helpers);
    while (helpers && started + 1 < threads &&
           pthread_create(&helpers[started], NULL, help, chore) == 0)
        started++;
    bool wanted = true;
    while (wanted && take_batch(chore))
        wanted = merkle_advance(call, atomic_exchange(&chore->unreported, 0));
    chore->taken = chore->count;
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    free(helpers);
    return wanted && merkle_advance(call, chore->unreported);
}

static uint64_t word_of(const struct merkle_sponges *sponges, uint64_t index, uint32_t k) {
    if (k >= sponges->length)
        return 0;
    uint64_t offset = merkle_offset(sponges, index, k);
    return sponges->parents ? load_be64((const uint8_t *)sponges->words + 8 * offset)
                            : ((const uint64_t *)sponges->words)[offset];
}

static void hash_batch(void *items, uint64_t first, size_t count) {
    const struct merkle_sponges batch = merkle_slice(items, first, count);
    uint64_t states[BATCH][RPX_WIDTH];
    for (size_t i = 0; i < count; i++)
        for (unsigned lane = RPX_RATE; lane < RPX_WIDTH; lane++)
            states[i][lane] = merkle_capacity(&batch, lane);
    for (uint32_t k = 0; k < batch.length; k += RPX_RATE) {
        for (unsigned lane = 0; lane < RPX_RATE; lane++)
            for (size_t i = 0; i < count; i++)
                states[i][lane] = word_of(&batch, i, k + lane);
        rpx_permute_many(states, count);
    }
    for (size_t i = 0; i < count; i++) {
        struct adit_merkle_node *node = merkle_node(&batch, i);
        for (size_t lane = 0; lane < RPX_DIGEST; lane++)
            store_be64(&node->bytes[8 * lane], states[i][lane]);
    }
}

static bool hash_level(struct merkle_call *call, struct merkle_sponges level) {
    return share(call, &(struct chore){hash_batch, &level, level.count, merkle_blocks(&level)});
}

bool merkle_cpu_build(struct merkle_call *call, struct merkle_sponges leaves,
                      struct adit_merkle_node *nodes, struct adit_merkle_node *root) {
    size_t bytes = (2 * leaves.count - 1) * sizeof *nodes;
    struct adit_merkle_node *own = NULL;
    if (!nodes && !(nodes = own = malloc(bytes)))
        return merkle_fail(call, NO_MEMORY, "the host has no %zu bytes for the tree", bytes);
    leaves.level = &nodes[leaves.count - 1];
    bool built = hash_level(call, leaves);
    for (uint64_t count = leaves.count / 2; built && count > 0; count /= 2)
        built = hash_level(call, merkle_parents(nodes, count));
    if (built)
        *root = nodes[0];
    free(own);
    return built;
}

static void permute_batch(void *items, uint64_t first, size_t count) {
    rpx_permute_many((uint64_t(*)[RPX_WIDTH])items + first, count);
}

bool merkle_cpu_permute(struct merkle_call *call, uint64_t *states, uint64_t count) {
    return share(call, &(struct chore){permute_batch, states, count, 1});
}
