// What each thread of the kernels does. A host compiler takes this too, for the replay.
#pragma once

#include "merkle/cuda/lanes.cuh"
#include "merkle/sponges.h"

namespace merkle {

constexpr unsigned WARP = 32;

// Waits for the whole block, and then sees what it has stored.
#ifdef __CUDACC__
DEVICE_FN void barrier() {
    __syncthreads();
}
#else
void barrier(); // The replay defines it.
#endif

DEVICE_FN uint64_t word_of(const merkle_sponges &sponges, uint64_t index, uint32_t k) {
    if (k >= sponges.length)
        return 0;
    uint64_t word = static_cast<const uint64_t *>(sponges.words)[merkle_offset(&sponges, index, k)];
    return sponges.parents ? swap_bytes(word) : word;
}

DEVICE_FN uint64_t *digest_of(const merkle_sponges &sponges, uint64_t index) {
    return reinterpret_cast<uint64_t *>(merkle_node(&sponges, index));
}

// A thread for each sponge.
DEVICE_FN void hash_by_threads(const merkle_sponges &sponges, uint32_t thread,
                               const rpx_roots *roots) {
    if (thread >= sponges.count)
        return;
    uint64_t state[RPX_WIDTH];
    UNROLLED
    for (unsigned lane = RPX_RATE; lane < RPX_WIDTH; lane++)
        state[lane] = merkle_capacity(&sponges, lane);
    uint32_t k = 0;
    ROLLED
    do {
        UNROLLED
        for (unsigned lane = 0; lane < RPX_RATE; lane++)
            state[lane] = word_of(sponges, thread, k + lane);
        rpx::permute(state, roots);
        k += RPX_RATE;
    } while (k < sponges.length);
    uint64_t *digest = digest_of(sponges, thread);
    UNROLLED
    for (unsigned lane = 0; lane < RPX_DIGEST; lane++)
        digest[lane] = swap_bytes(state[lane]);
}

// A team for each sponge. An idle team in a busy warp must shuffle too, so it works on nothing.
DEVICE_FN void hash_by_teams(const merkle_sponges &sponges, uint64_t thread,
                             const rpx_roots *roots) {
    if (thread / WARP * WARP >= sponges.count * TEAM)
        return;
    uint64_t team = thread / TEAM;
    bool busy = team < sponges.count;
    unsigned lane = unsigned(thread % TEAM) % RPX_WIDTH;
    uint64_t x = merkle_capacity(&sponges, lane);
    ROLLED
    for (uint32_t k = 0; k < sponges.length; k += RPX_RATE)
        x = permute_lane(busy && lane < RPX_RATE ? word_of(sponges, team, k + lane) : x, lane,
                         roots);
    if (busy && thread % TEAM < RPX_DIGEST)
        digest_of(sponges, team)[lane] = swap_bytes(x);
}

// Every level above the one that begins at node `finished`, by one block of whole warps.
DEVICE_FN void finish_tree(adit_merkle_node *nodes, uint32_t finished, unsigned thread,
                           unsigned threads, const rpx_roots *roots) {
    ROLLED
    for (uint32_t count = (finished + 1) / 2; count > 0; count /= 2) {
        ROLLED
        for (uint64_t first = 0; first < uint64_t(count) * TEAM; first += threads)
            hash_by_teams(merkle_parents(nodes, count), first + thread, roots);
        barrier();
    }
}

// The probe has both forms too, so that either permutation can be given any state.
DEVICE_FN void permute_by_threads(uint64_t *states, uint64_t count, uint64_t thread,
                                  const rpx_roots *roots) {
    if (thread >= count)
        return;
    uint64_t state[RPX_WIDTH], *words = states + thread * RPX_WIDTH;
    UNROLLED
    for (unsigned lane = 0; lane < RPX_WIDTH; lane++)
        state[lane] = words[lane];
    rpx::permute(state, roots);
    UNROLLED
    for (unsigned lane = 0; lane < RPX_WIDTH; lane++)
        words[lane] = state[lane];
}

DEVICE_FN void permute_by_teams(uint64_t *states, uint64_t count, uint64_t thread,
                                const rpx_roots *roots) {
    uint64_t team = thread / TEAM;
    unsigned lane = unsigned(thread % TEAM) % RPX_WIDTH;
    bool owns = team < count && thread % TEAM < RPX_WIDTH;
    uint64_t x = permute_lane(owns ? states[team * RPX_WIDTH + lane] : 0, lane, roots);
    if (owns)
        states[team * RPX_WIDTH + lane] = x;
}

} // namespace merkle
