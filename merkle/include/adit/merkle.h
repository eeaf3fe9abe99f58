// RPX256 Merkle trees over matrices of Goldilocks elements, on the CPU or on an NVIDIA GPU.
//
// Begin each struct as all zeros, which are the defaults. Later releases keep every size, offset
// and value here, and give new meanings only to `reserved` words, which must be zero until then.
// Any thread may call any function. Each returns when its work is done, keeps no pointer, prints
// nothing, and leaves the thread's CUDA device as it was. `options` and `error` may be NULL.
#ifndef ADIT_MERKLE_H
#define ADIT_MERKLE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum adit_merkle_status {
    ADIT_MERKLE_OK = 0,
    ADIT_MERKLE_BAD_SHAPE = 1,    // No tree has this shape, or a buffer does not fit it.
    ADIT_MERKLE_BAD_ARGUMENT = 2, // Such as a pointer that is not what it is said to be.
    ADIT_MERKLE_NO_GPU = 3,
    ADIT_MERKLE_NO_MEMORY = 4, // On the host or on the GPU.
    ADIT_MERKLE_GPU_FAILED = 5,
    ADIT_MERKLE_CANCELLED = 6, // By the progress function.
    ADIT_MERKLE_REJECTED = 7   // The opening does not prove its leaf.
};

// After any status but ADIT_MERKLE_OK, the cause in words. The call's outputs are then undefined.
struct adit_merkle_error {
    char message[256];
};

// Four elements, each below p = 2^64 - 2^32 + 1 and big-endian.
struct adit_merkle_node {
    uint8_t bytes[32];
};

// Pinned memory is host memory. Managed memory may be called either.
enum adit_merkle_memory { ADIT_MERKLE_HOST_MEMORY = 0, ADIT_MERKLE_GPU_MEMORY = 1 };

// Where word k of the value in row r and column c lies, if a value has d words.
enum adit_merkle_layout {
    ADIT_MERKLE_COLUMN_MAJOR = 0, // (c * d + k) * stride + r
    ADIT_MERKLE_ROW_MAJOR = 1,    // r * stride + c * d + k
    ADIT_MERKLE_FRI = 2           // r * 3 + k: one column of ext3 values, by pairs in their order
};

enum adit_merkle_field {
    ADIT_MERKLE_BASE = 0, // d = 1
    ADIT_MERKLE_EXT3 = 1  // d = 3, which ADIT_MERKLE_FRI implies
};

// What leaf i holds. rev() reverses the bits of a row's number, except with ADIT_MERKLE_FRI.
enum adit_merkle_leaf {
    ADIT_MERKLE_PAIR = 0, // Row rev(2i), and then row rev(2i + 1).
    ADIT_MERKLE_ROW = 1   // Row rev(i).
};

struct adit_merkle_matrix {
    const uint64_t *words; // Each stands for its value mod p.
    uint64_t word_count;   // How many there are at `words`: at least the shape's.
    uint64_t rows;         // A power of two, from 2 to 2^40.
    uint64_t columns;      // From 1 to 2^28.
    uint64_t stride;       // In words. 0 for no gaps.
    uint64_t first_column; // Leaves hold only the columns from this one on,
    uint64_t column_count; // and only this many. 0 for all the rest.
    enum adit_merkle_memory memory;
    enum adit_merkle_layout layout;
    enum adit_merkle_field field;
    enum adit_merkle_leaf leaf;
    uint64_t reserved[7];
};

struct adit_merkle_shape {
    uint64_t leaves;
    uint64_t nodes;        // 2 * leaves - 1
    uint64_t depth;        // log2(leaves): the nodes in an opening's path.
    uint64_t leaf_words;   // The words in a leaf.
    uint64_t words;        // The matrix's, from its first to its last.
    uint64_t padded_words; // The same, with the gap after its last column or row.
    uint64_t reserved[2];
};

// The root is node 0, node i has the children 2i + 1 and 2i + 2, and the leaves come last.
struct adit_merkle_tree {
    struct adit_merkle_node *nodes; // In GPU memory, aligned to 8 bytes.
    uint64_t node_count;            // How many there is room for: at least the shape's.
    enum adit_merkle_memory memory;
    uint32_t reserved[3];
};

// In host memory.
struct adit_merkle_opening {
    uint64_t leaf;
    uint64_t *words;               // What the leaf holds.
    uint64_t word_count;           // The shape's `leaf_words`.
    struct adit_merkle_node *path; // The leaf's sibling, then its parent's, and so on up.
    uint64_t depth;                // The shape's `depth`.
};

// The choice is made before the work begins. What fails on one device is not tried on another.
enum adit_merkle_device {
    // The GPU that holds a buffer; else `gpu`; or the CPU if there is no GPU. A driver that is
    // there and fails is an error.
    ADIT_MERKLE_AUTO = 0,
    ADIT_MERKLE_CPU = 1, // Takes only host memory.
    ADIT_MERKLE_GPU = 2
};

struct adit_merkle_options {
    enum adit_merkle_device device;
    uint32_t gpu;     // As CUDA numbers them.
    uint64_t threads; // The most of the host's to use, up to 4,096. 0 for one for each processor.
    void *stream; // A cudaStream_t to wait for first. With NULL, a GPU waits for the default one.

    // May be NULL. Called on the caller's thread, with counts of permutations: first with none
    // done, and last with all. Returns 0 to go on, and anything else to cancel. It must not change
    // the CUDA device, which meanwhile is the one at work.
    int (*progress)(void *context, uint64_t done, uint64_t total);
    void *context;
    uint64_t reserved[7];
};

// How many GPUs there are. With none, `error` says why.
uint32_t adit_merkle_gpus(struct adit_merkle_error *error);

// Checks a matrix's shape, and gives its sizes. It ignores `words`, `word_count` and `memory`.
enum adit_merkle_status adit_merkle_measure(const struct adit_merkle_matrix *matrix,
                                            struct adit_merkle_shape *shape,
                                            struct adit_merkle_error *error);

// `root` is in host memory.
enum adit_merkle_status adit_merkle_root(const struct adit_merkle_matrix *matrix,
                                         struct adit_merkle_node *root,
                                         const struct adit_merkle_options *options,
                                         struct adit_merkle_error *error);

// Writes every node of the tree. `root` is in host memory, and may be NULL.
enum adit_merkle_status adit_merkle_build(const struct adit_merkle_matrix *matrix,
                                          const struct adit_merkle_tree *tree,
                                          struct adit_merkle_node *root,
                                          const struct adit_merkle_options *options,
                                          struct adit_merkle_error *error);

// Writes the words and the path of `opening->leaf`, from a matrix and the tree built from it.
enum adit_merkle_status adit_merkle_open(const struct adit_merkle_matrix *matrix,
                                         const struct adit_merkle_tree *tree,
                                         const struct adit_merkle_opening *opening,
                                         const struct adit_merkle_options *options,
                                         struct adit_merkle_error *error);

// Checks on the CPU that an opening leads to the root. The shape and the root must be the
// verifier's own; the opening's numbers and contents may be anyone's. A node with a word of p or
// more is rejected.
enum adit_merkle_status adit_merkle_verify(const struct adit_merkle_shape *shape,
                                           const struct adit_merkle_node *root,
                                           const struct adit_merkle_opening *opening,
                                           struct adit_merkle_error *error);

// Permutes `count` states of 12 words each, in place. Every word that comes out is below p.
enum adit_merkle_status adit_merkle_permute(uint64_t *states, uint64_t count,
                                            enum adit_merkle_memory memory,
                                            const struct adit_merkle_options *options,
                                            struct adit_merkle_error *error);

#ifdef __cplusplus
}
#endif

#endif
