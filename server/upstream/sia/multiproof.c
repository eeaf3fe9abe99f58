#include "server/upstream/sia/multiproof.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"
#include "server/upstream/sia/wire.h"

void multiproof_add(struct multiproof *proof, struct sia_leaf leaf) {
    proof->leaves = reserve(proof->leaves, &proof->capacity, proof->count + 1, sizeof leaf);
    proof->leaves[proof->count++] = leaf;
}

// The lowest tree first, and each from left to right.
static int compare(const void *first, const void *second) {
    const struct sia_leaf *a = first, *b = second;
    if (a->height != b->height)
        return a->height < b->height ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static void sort_and_drop_repeats(struct multiproof *proof) {
    if (proof->count == 0)
        return;
    qsort(proof->leaves, proof->count, sizeof *proof->leaves, compare);
    size_t kept = 1;
    for (size_t i = 1; i < proof->count; i++)
        if (compare(&proof->leaves[i], &proof->leaves[kept - 1]) != 0)
            proof->leaves[kept++] = proof->leaves[i];
    proof->count = kept;
}

// The two must differ.
static unsigned highest_difference(uint64_t a, uint64_t b) {
    return 63 - (unsigned)__builtin_clzll(a ^ b);
}

// The lowest tree ends the row as far as the leaves show, so the count is where that tree ends.
static bool count_leaves(const struct multiproof *proof, uint64_t *count, struct error *error) {
    const struct sia_leaf *leaves = proof->leaves;
    *count = proof->count ? (leaves->index >> leaves->height | 1) << leaves->height : 0;
    for (size_t i = 0; i < proof->count; i++)
        if (leaves[i].index >= *count ||
            highest_difference(leaves[i].index, *count) != leaves[i].height)
            return fail(error, "Merkle proof of element %" PRIu64 " is of another chain state",
                        leaves[i].index);
    return true;
}

// Below this level, the leaf's siblings on the neighbour's side hold no leaf of the block's.
static unsigned levels_apart(const struct sia_leaf *leaf, const struct sia_leaf *neighbour) {
    return neighbour && neighbour->height == leaf->height
               ? highest_difference(leaf->index, neighbour->index)
               : leaf->height;
}

// The hashes go from left to right: down to the leaf on its left, and up again on its right.
static void write_siblings(const struct sia_leaf *before, const struct sia_leaf *leaf,
                           const struct sia_leaf *after, FILE *file) {
    for (unsigned level = levels_apart(leaf, before); level-- > 0;)
        if (leaf->index >> level & 1)
            fwrite(&leaf->siblings[level * ID_SIZE], 1, ID_SIZE, file);
    for (unsigned level = 0, top = levels_apart(leaf, after); level < top; level++)
        if (!(leaf->index >> level & 1))
            fwrite(&leaf->siblings[level * ID_SIZE], 1, ID_SIZE, file);
}

bool multiproof_write(struct multiproof *proof, FILE *file, struct error *error) {
    uint64_t count;
    sort_and_drop_repeats(proof);
    if (!count_leaves(proof, &count, error))
        return false;
    sia_write_number(file, count);
    for (size_t i = 0; i < proof->count; i++) {
        const struct sia_leaf *leaf = &proof->leaves[i];
        write_siblings(i > 0 ? leaf - 1 : NULL, leaf, i + 1 < proof->count ? leaf + 1 : NULL, file);
    }
    return true;
}
