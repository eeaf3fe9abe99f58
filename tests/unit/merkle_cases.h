// Matrices for the tests of merkle/, and their trees as the specification words them.
#pragma once

#include "tests/unit/vectors.h"

#include <adit/merkle.h>

#include "kernels/goldilocks/field.h"
#include "kernels/rpx/hash.h"

// For a call that takes the `cause` in scope.
#define assert_ok(call)                                                                            \
    ((call) == ADIT_MERKLE_OK ? (void)0 : fail_msg("%s: %s", #call, cause.message))
#define assert_refused(call, status, words)                                                        \
    do {                                                                                           \
        assert_int_equal(call, ADIT_MERKLE_##status);                                              \
        assert_contains(cause.message, words);                                                     \
    } while (0)

// Each buffer is of just the size needed, so that the sanitizers see any step outside.
struct example {
    struct adit_merkle_matrix matrix;
    struct adit_merkle_shape shape;
    uint64_t *words;
    struct adit_merkle_node *expected, *nodes;
    size_t tree_bytes;
};

static inline struct example example_allocate(struct adit_merkle_matrix matrix) {
    struct example made = {matrix};
    struct adit_merkle_error cause;
    assert_ok(adit_merkle_measure(&matrix, &made.shape, &cause));
    made.matrix.word_count = made.shape.words;
    made.matrix.words = made.words = (uint64_t *)calloc(made.shape.words, sizeof(uint64_t));
    made.tree_bytes = made.shape.nodes * sizeof *made.nodes;
    made.expected = (struct adit_merkle_node *)calloc(1, made.tree_bytes);
    made.nodes = (struct adit_merkle_node *)calloc(1, made.tree_bytes);
    return made;
}

static inline void example_free(struct example *example) {
    free(example->words);
    free(example->expected);
    free(example->nodes);
}

// Where word k of a leaf lies.
static inline uint64_t specified_offset(const struct adit_merkle_matrix *matrix, uint64_t leaf,
                                        uint64_t k) {
    if (matrix->layout == ADIT_MERKLE_FRI)
        return 6 * leaf + k;
    uint64_t degree = matrix->field == ADIT_MERKLE_EXT3 ? 3 : 1, row = 0;
    uint64_t columns =
        matrix->column_count ? matrix->column_count : matrix->columns - matrix->first_column;
    uint64_t i = matrix->leaf == ADIT_MERKLE_PAIR ? 2 * leaf + k / (columns * degree) : leaf;
    for (uint64_t left = matrix->rows; left > 1; left /= 2, i /= 2)
        row = 2 * row + i % 2;
    uint64_t word = matrix->first_column * degree + k % (columns * degree);
    if (matrix->layout == ADIT_MERKLE_COLUMN_MAJOR)
        return word * (matrix->stride ? matrix->stride : matrix->rows) + row;
    return row * (matrix->stride ? matrix->stride : matrix->columns * degree) + word;
}

static inline void example_specify(struct example *example) {
    uint64_t leaves = example->shape.leaves, length = example->shape.leaf_words;
    uint64_t *words = (uint64_t *)calloc(length, sizeof *words);
    struct adit_merkle_node *nodes = example->expected;
    for (uint64_t leaf = 0; leaf < leaves; leaf++) {
        for (uint64_t k = 0; k < length; k++)
            words[k] = example->words[specified_offset(&example->matrix, leaf, k)];
        rpx_leaf(words, length, nodes[leaves - 1 + leaf].bytes);
    }
    for (uint64_t i = leaves - 1; i-- > 0;)
        rpx_parent(nodes[2 * i + 1].bytes, nodes[2 * i + 2].bytes, nodes[i].bytes);
    free(words);
}

// Many of its words are p or more.
static inline struct example example_fill(struct adit_merkle_matrix matrix, uint64_t *seed) {
    struct example made = example_allocate(matrix);
    for (uint64_t i = 0; i < made.shape.words; i++)
        made.words[i] = i % 4 ? next_random(seed) : next_edge(seed);
    return made;
}

// Each pairing of a layout, a field and a leaf, and last FRI.
enum { KINDS = 9 };

// Half have a stride, and half a range.
static inline struct adit_merkle_matrix random_matrix(unsigned kind, uint64_t rows,
                                                      uint64_t columns_most, uint64_t *seed) {
    struct adit_merkle_matrix matrix = {0};
    matrix.rows = rows;
    matrix.columns = 1;
    matrix.layout = ADIT_MERKLE_FRI;
    if (kind == KINDS - 1)
        return matrix;
    matrix.layout = kind & 1 ? ADIT_MERKLE_ROW_MAJOR : ADIT_MERKLE_COLUMN_MAJOR;
    matrix.field = kind & 2 ? ADIT_MERKLE_EXT3 : ADIT_MERKLE_BASE;
    matrix.leaf = kind & 4 ? ADIT_MERKLE_ROW : ADIT_MERKLE_PAIR;
    matrix.columns += next_random(seed) % columns_most;
    uint64_t line = kind & 1 ? matrix.columns * (kind & 2 ? 3 : 1) : rows;
    if (next_random(seed) % 2)
        matrix.stride = line + next_random(seed) % 4;
    if (next_random(seed) % 2) {
        matrix.first_column = next_random(seed) % matrix.columns;
        matrix.column_count = next_random(seed) % (matrix.columns - matrix.first_column + 1);
    }
    return matrix;
}

static inline uint64_t argument_of(const cJSON *vector, const char *name) {
    const cJSON *number = json_find(json_find(vector, "args"), name);
    return number ? (uint64_t)number->valueint : 0;
}

static inline size_t read_words(const cJSON *vector, const char *field, uint64_t *words,
                                size_t most) {
    size_t count = 0;
    const cJSON *word;
    cJSON_ArrayForEach (word, json_find(vector, field))
        if (count < most)
            words[count++] = strtoull(word->valuestring, NULL, 16);
    return count;
}

// A vector names one of lambda_vm's kernels, and its arguments.
static inline struct example example_read(const cJSON *vector) {
    const char *kernel = text_of(vector, "kernel");
    struct adit_merkle_matrix matrix = {0};
    matrix.rows = argument_of(vector, "rows") + 2 * argument_of(vector, "leaves");
    matrix.columns = argument_of(vector, "cols") + argument_of(vector, "m");
    matrix.stride = argument_of(vector, "stride");
    matrix.first_column = argument_of(vector, "col_start");
    matrix.column_count = argument_of(vector, "col_end") - matrix.first_column;
    matrix.field = strstr(kernel, "ext3") ? ADIT_MERKLE_EXT3 : ADIT_MERKLE_BASE;
    if (strstr(kernel, "row_major"))
        matrix.layout = ADIT_MERKLE_ROW_MAJOR;
    if (strstr(kernel, "batched") && !strstr(kernel, "row_pair"))
        matrix.leaf = ADIT_MERKLE_ROW;
    if (strstr(kernel, "fri")) {
        matrix.layout = ADIT_MERKLE_FRI;
        matrix.columns = 1;
    }
    struct example made = example_allocate(matrix);
    assert_int_equal(read_words(vector, "data", made.words, made.shape.words), made.shape.words);
    const cJSON *nodes = json_find(vector, "nodes");
    assert_int_equal(cJSON_GetArraySize(nodes), made.shape.nodes);
    for (int i = 0; i < (int)made.shape.nodes; i++)
        parse(cJSON_GetArrayItem(nodes, i)->valuestring, made.expected[i].bytes, RPX_NODE_SIZE);
    return made;
}

// The trees of the seven leaf kernels, and permutations, from tests/data/merkle.json.
static inline void check_known(const char *field, void (*check)(const cJSON *)) {
    static char text[1 << 15];
    struct error error;
    assert_succeeds(file_read_text(TEST_DATA "/merkle.json", text, sizeof text, &error));
    cJSON *file = cJSON_Parse(text);
    check_each(file, field, check);
    cJSON_Delete(file);
}
