// The table of algorithms: all that the rest of Adit knows about hashing.
// Nonces, hashes and targets are big-endian numbers of the algorithm's width.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { ALGO_MAX = 8 }; // Room for an array indexed by algo_index().

// A solution that every device must reproduce before it takes work. Its hash is so low that no
// nonce near it has a lower one.
struct known_answer {
    uint8_t template_bytes[TEMPLATE_MAX];
    uint8_t nonce[NONCE_MAX];
    uint8_t hash[HASH_MAX];
};

enum { RULES_MAX = 8, SEED_MAX = 256 };

// How a prover makes a template from its seed, for a hash whose first `bits` bits must be zero.
struct rule {
    const char *name;
    size_t seed_min, seed_max; // In bytes. A seed is whole words of 8.
    uint8_t first_nonce;       // Where the prover's own search begins.
    void (*make)(const uint8_t *seed, size_t size, unsigned bits, uint8_t *template_bytes);
};

struct algo {
    const char *name;
    size_t template_size, nonce_size, hash_size;
    bool target_solves; // Whether a hash equal to the target is a solution.

    // The offset of the little-endian nonce in a template that is a whole header, or else 0. The
    // hash ignores the template's bytes there.
    size_t nonce_field;

    // If not 0, an 8-byte nonce must be below this, as higher ones would repeat the lowest.
    uint64_t nonce_limit;

    // Returns what is wrong with a template, or NULL. May be NULL if any bytes will do.
    const char *(*template_fault)(const uint8_t *template_bytes);

    // Exact, portable and thread-safe. Every other implementation is checked against it.
    void (*hash)(const uint8_t *template_bytes, const uint8_t *nonce, uint8_t *hash);

    // The first 8 bytes of the hash. NULL if they cost no less than the whole.
    uint64_t (*head)(const uint8_t *template_bytes, const uint8_t *nonce);

    // Whether a search that is not exact may abandon this nonce half hashed. NULL if none may be.
    bool (*is_costly)(const uint8_t *template_bytes, const uint8_t *nonce);

    const struct known_answer *known; // Never a costly one.
    const struct rule *rules;         // Ends with one that has no name. May be NULL.
};

// The algorithms of this build, in order; NULL past the last.
const struct algo *algo_at(size_t index);
size_t algo_index(const struct algo *algo);

bool algo_solves(const struct algo *algo, const uint8_t *hash, const uint8_t *target);

// An algorithm's search kernels. They are kept out of struct algo so that a program that only
// verifies links no CUDA. Both lists end with NULL, and begin with the kernel that is usually
// fastest.
struct kernel_set {
    const struct cpu_kernel *const *cpu;
    const struct gpu_kernel *const *gpu;
};

const struct kernel_set *algo_kernels(const struct algo *algo);

#ifdef __cplusplus
}
#endif
