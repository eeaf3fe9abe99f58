// Whatever the layout, each level of a tree is a row of similar sponges: the leaves read a matrix,
// and parents read the level below as rows of 8 words. This is C, for the host and the device.
#pragma once

#include <adit/merkle.h>

#include "kernels/rpx/hash.h"

#ifdef __CUDACC__
#define MERKLE_FN static __host__ __device__ __forceinline__
#else
#define MERKLE_FN static inline
#endif

enum merkle_kind {
    MERKLE_LEAVES,
    MERKLE_PARENTS, // Their words are big-endian, and they have no tag.
    MERKLE_STATES,  // For adit_merkle_permute(): a block and its capacity, permuted in place.
};

// Sponges are numbered in the order of their words in memory, so that neighbouring threads read
// neighbouring words. Only the digests are written in bit-reversed order.
struct merkle_sponges {
    const void *words;
    uint64_t count;
    enum merkle_kind kind;

    // In words: to the next sponge, to a row's next word, and to the second row of a pair. One of
    // the first two is 1.
    uint64_t sponge_step, word_step, row_step;
    uint32_t row_words, length; // The length is that of one row, or of two.

    void *level;            // Where the outputs go.
    uint64_t first;         // The number that sponge 0 has in its whole level.
    unsigned reversed_bits; // A node's place is that number with this many bits reversed.
};

MERKLE_FN uint64_t merkle_blocks(const struct merkle_sponges *sponges) {
    return (sponges->length + RPX_RATE - 1) / RPX_RATE;
}

// What a lane of the capacity holds before the first block. A parent's length leaves 0.
MERKLE_FN uint64_t merkle_capacity(const struct merkle_sponges *sponges, uint64_t index,
                                   unsigned lane) {
    if (sponges->kind == MERKLE_STATES)
        return ((const uint64_t *)sponges->words)[index * RPX_WIDTH + lane];
    if (lane == RPX_LENGTH_LANE)
        return sponges->length % RPX_RATE;
    return lane == RPX_TAG_LANE && sponges->kind == MERKLE_LEAVES ? RPX_LEAF_TAG : 0;
}

// Where a sponge's word k lies, for k below its length.
MERKLE_FN uint64_t merkle_offset(const struct merkle_sponges *sponges, uint64_t index, uint32_t k) {
    bool second = k >= sponges->row_words;
    return index * sponges->sponge_step + (second ? sponges->row_step : 0) +
           (second ? k - sponges->row_words : k) * sponges->word_step;
}

// From a sponge's number to its node's place in the level, or back.
MERKLE_FN uint64_t merkle_reverse(uint64_t x, unsigned bits) {
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < bits; bit++)
        reversed = reversed << 1 | (x >> bit & 1);
    return bits ? reversed : x;
}

// How many lanes each sponge leaves at merkle_output(): a state's as they are, a node's big-endian.
MERKLE_FN unsigned merkle_output_lanes(const struct merkle_sponges *sponges) {
    return sponges->kind == MERKLE_STATES ? RPX_WIDTH : RPX_DIGEST;
}

MERKLE_FN void *merkle_output(const struct merkle_sponges *sponges, uint64_t index) {
    uint64_t place = merkle_reverse(sponges->first + index, sponges->reversed_bits);
    return (char *)sponges->level + place * merkle_output_lanes(sponges) * sizeof(uint64_t);
}

// The level of a tree that has `count` parents.
MERKLE_FN struct merkle_sponges merkle_parents(struct adit_merkle_node *nodes, uint64_t count) {
    struct merkle_sponges sponges = {&nodes[2 * count - 1], count, MERKLE_PARENTS};
    sponges.sponge_step = sponges.row_words = sponges.length = RPX_RATE;
    sponges.word_step = 1;
    sponges.level = &nodes[count - 1];
    return sponges;
}

#ifdef __cplusplus
extern "C" {
#endif

struct merkle_sponges merkle_states(uint64_t *states, uint64_t count);

// Up to `most` of the sponges, from `first` on.
struct merkle_sponges merkle_slice(const struct merkle_sponges *sponges, uint64_t first,
                                   uint64_t most);

// Lines of `width` bytes that begin `pitch` bytes apart, to be put end to end.
struct merkle_copy {
    void *to;
    const void *from;
    size_t width, pitch, lines;
};

enum { MERKLE_PACK_COPIES = 2 };

// Lists the copies that pack the sponges' count * length words into `buffer`, returns how many
// there are, and points the sponges at the buffer. All the copies have the same size. A single
// sponge's words end up in order. Not for MERKLE_STATES.
size_t merkle_pack(struct merkle_sponges *sponges, uint64_t *buffer,
                   struct merkle_copy copies[MERKLE_PACK_COPIES]);

// Carries out up to `most` bytes of a copy within host memory, from byte `first` on.
void merkle_copy_part(const struct merkle_copy *copy, size_t first, size_t most);

#ifdef __cplusplus
}
#endif
