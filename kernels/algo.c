#include "kernels/table.h"

#include <string.h>

#define ALGO_ENTRY(name) &name##_algo,
static const struct algo *const algos[ALGO_MAX] = {EACH_ALGO(ALGO_ENTRY)};

const struct algo *algo_at(size_t index) {
    return index < ALGO_MAX ? algos[index] : NULL;
}

size_t algo_index(const struct algo *algo) {
    size_t index = 0;
    while (algos[index] != algo)
        index++;
    return index;
}

bool algo_solves(const struct algo *algo, const uint8_t *hash, const uint8_t *target) {
    int order = memcmp(hash, target, algo->hash_size);
    return order < 0 || (order == 0 && algo->target_solves);
}
