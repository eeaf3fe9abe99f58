// What a search kernel is given, and what it returns.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TEMPLATE_MAX = 128, NONCE_MAX = 64, HASH_MAX = 64, HITS_MAX = 1023 };

// The most nonces in one launch. It leaves a 32-bit index room to step past the end.
#define LAUNCH_MAX (UINT32_C(1) << 31)

// Nonce i is start + i * stride. The caller sees to it that none carries out of the low 64 bits.
struct launch {
    uint8_t template_bytes[TEMPLATE_MAX];
    uint8_t start[NONCE_MAX];
    uint8_t target[HASH_MAX];
    uint64_t stride;
    uint32_t count;
    // Chooses the kernel's form. The exact form is always right. The mining form may hash under 1
    // nonce in 100,000 wrongly, and may abandon costly ones.
    bool exact;
};

// The indices of the nonces that may solve, in any order; the caller hashes each again.
// `count` goes on rising once `index` is full, which is how an overflow shows.
struct hits {
    uint32_t count;
    uint32_t abandoned; // Nonces that were left half hashed. They count as no hashes.
    uint32_t index[HITS_MAX];
};

// For CPU kernels, whose threads share one record.
static inline void hits_add(struct hits *hits, uint32_t index) {
    uint32_t slot = __atomic_fetch_add(&hits->count, 1, __ATOMIC_RELAXED);
    if (slot < HITS_MAX)
        hits->index[slot] = index;
}

// Searches indices first to end - 1 of the launch, and hashes none wrongly.
typedef void cpu_search(const struct launch *launch, uint32_t first, uint32_t end,
                        struct hits *hits);

struct cpu_kernel {
    const char *name;
    bool (*supported)(void);
    cpu_search *search;
};

struct gpu_call {
    unsigned grid, block;
    size_t shared_bytes;
    struct CUstream_st *stream;
    const void *table; // The kernel's, in device memory.
    struct hits *hits; // Mapped for the device, with counts of zero.
};

struct gpu_kernel {
    const char *name;
    // The __global__ function of either form, for CUDA's attribute and occupancy calls.
    const void *(*entry)(bool exact);
    // Puts the search on the stream. A failure shows in cudaGetLastError().
    void (*enqueue)(const struct launch *launch, const struct gpu_call *call);

    // A block is any number of groups, each of `group` threads. It needs dynamic shared memory for
    // itself and for each group.
    unsigned group;
    size_t shared_per_block, shared_per_group;

    // What to copy to the device once, if anything.
    const void *(*table)(void);
    size_t table_bytes;
};

// The launch bound of a kernel on a GPU that lacks its instructions. No group fits it.
enum { NO_THREADS = 1 };
