#include "merkle/matrix.h"

enum { ROWS_BITS_MAX = 40, COLUMNS_BITS_MAX = 28 };

// So that any offset in bytes is far from overflowing.
#define WORDS_MAX (UINT64_C(1) << 56)

static bool check_kinds(struct merkle_call *call, const struct adit_merkle_matrix *matrix) {
    if (!matrix)
        return merkle_fail(call, BAD_ARGUMENT, "the matrix is NULL");
    if (matrix->layout > ADIT_MERKLE_FRI)
        return merkle_fail(call, BAD_SHAPE, "there is no layout %u", matrix->layout);
    if (matrix->field > ADIT_MERKLE_EXT3)
        return merkle_fail(call, BAD_SHAPE, "there is no field %u", matrix->field);
    if (matrix->leaf > ADIT_MERKLE_ROW)
        return merkle_fail(call, BAD_SHAPE, "there is no kind of leaf %u", matrix->leaf);
    return merkle_check_reserved(call, "matrix", matrix->reserved, sizeof matrix->reserved);
}

static bool check_sides(struct merkle_call *call, const struct adit_merkle_matrix *matrix) {
    uint64_t rows = matrix->rows, columns = matrix->columns, first = matrix->first_column;
    if (rows < 2 || rows > UINT64_C(1) << ROWS_BITS_MAX || rows & (rows - 1))
        return merkle_fail(call, BAD_SHAPE,
                           "rows must be a power of two from 2 to 2^%d, not %" PRIu64,
                           ROWS_BITS_MAX, rows);
    if (columns < 1 || columns > UINT64_C(1) << COLUMNS_BITS_MAX)
        return merkle_fail(call, BAD_SHAPE, "columns must be from 1 to 2^%d, not %" PRIu64,
                           COLUMNS_BITS_MAX, columns);
    if (first >= columns)
        return merkle_fail(call, BAD_SHAPE,
                           "the range begins at column %" PRIu64 ", but the last is %" PRIu64,
                           first, columns - 1);
    if (matrix->column_count > columns - first)
        return merkle_fail(call, BAD_SHAPE,
                           "the range has %" PRIu64 " columns from column %" PRIu64
                           ", but the last is %" PRIu64,
                           matrix->column_count, first, columns - 1);
    return true;
}

static bool check_fri(struct merkle_call *call, const struct adit_merkle_matrix *matrix) {
    if (matrix->layout != ADIT_MERKLE_FRI)
        return true;
    if (matrix->columns != 1)
        return merkle_fail(call, BAD_SHAPE, "the FRI layout has 1 column, not %" PRIu64,
                           matrix->columns);
    if (matrix->stride != 0 && matrix->stride != 3)
        return merkle_fail(call, BAD_SHAPE, "the FRI layout has a stride of 3, not %" PRIu64,
                           matrix->stride);
    return matrix->leaf == ADIT_MERKLE_PAIR ||
           merkle_fail(call, BAD_SHAPE, "the FRI layout has leaves of pairs, not of one row");
}

static uint64_t words_in_value(const struct adit_merkle_matrix *matrix) {
    return matrix->field == ADIT_MERKLE_EXT3 || matrix->layout == ADIT_MERKLE_FRI ? 3 : 1;
}

// A matrix lies in lines, which are its columns or its rows.
struct matrix_lines {
    uint64_t count, length, stride;
};

static struct matrix_lines lines_of(const struct adit_merkle_matrix *matrix) {
    uint64_t width = matrix->columns * words_in_value(matrix);
    struct matrix_lines lines = {matrix->rows, width};
    if (matrix->layout == ADIT_MERKLE_COLUMN_MAJOR)
        lines = (struct matrix_lines){width, matrix->rows};
    lines.stride = matrix->stride ? matrix->stride : lines.length;
    return lines;
}

static uint64_t words_in_row(const struct adit_merkle_matrix *matrix) {
    uint64_t rest = matrix->columns - matrix->first_column;
    return (matrix->column_count ? matrix->column_count : rest) * words_in_value(matrix);
}

static bool measure(struct merkle_call *call, const struct adit_merkle_matrix *matrix,
                    struct adit_merkle_shape *shape) {
    if (!check_kinds(call, matrix) || !check_sides(call, matrix) || !check_fri(call, matrix))
        return false;
    struct matrix_lines lines = lines_of(matrix);
    const char *line = matrix->layout == ADIT_MERKLE_COLUMN_MAJOR ? "column" : "row";
    if (lines.stride < lines.length)
        return merkle_fail(call, BAD_SHAPE,
                           "the stride is %" PRIu64 ", but a %s has %" PRIu64 " words",
                           lines.stride, line, lines.length);
    if (lines.stride > WORDS_MAX / lines.count)
        return merkle_fail(call, BAD_SHAPE,
                           "%" PRIu64 " %ss of %" PRIu64 " words each are more than 2^56 words",
                           lines.count, line, lines.stride);
    uint64_t rows_in_leaf = matrix->leaf == ADIT_MERKLE_PAIR ? 2 : 1;
    uint64_t leaves = matrix->rows / rows_in_leaf;
    *shape = (struct adit_merkle_shape){
        .leaves = leaves,
        .nodes = 2 * leaves - 1,
        .depth = (uint64_t)__builtin_ctzll(leaves),
        .leaf_words = rows_in_leaf * words_in_row(matrix),
        .words = (lines.count - 1) * lines.stride + lines.length,
        .padded_words = lines.count * lines.stride,
    };
    return true;
}

enum adit_merkle_status adit_merkle_measure(const struct adit_merkle_matrix *matrix,
                                            struct adit_merkle_shape *shape,
                                            struct adit_merkle_error *error) {
    struct merkle_call call = {error};
    if (shape)
        measure(&call, matrix, shape);
    else
        merkle_set_error(&call, ADIT_MERKLE_BAD_ARGUMENT, "the shape is NULL");
    return call.status;
}

// Leaf i begins with row rev(i), reversed in as many bits as the leaves need. For pairs too, as
// rev(2i) in one more bit is the same number. A pair's second row lies half the matrix further on.
static struct merkle_sponges leaves_of(const struct adit_merkle_matrix *matrix,
                                       const struct adit_merkle_shape *shape) {
    struct merkle_sponges leaves = {matrix->words, shape->leaves, MERKLE_LEAVES};
    leaves.length = (uint32_t)shape->leaf_words;
    if (matrix->layout == ADIT_MERKLE_FRI) {
        leaves.sponge_step = leaves.row_words = leaves.length;
        leaves.word_step = 1;
        return leaves;
    }
    bool by_columns = matrix->layout == ADIT_MERKLE_COLUMN_MAJOR;
    uint64_t stride = lines_of(matrix).stride;
    leaves.sponge_step = by_columns ? 1 : stride;
    leaves.word_step = by_columns ? stride : 1;
    leaves.row_step = matrix->rows / 2 * leaves.sponge_step;
    leaves.row_words = (uint32_t)words_in_row(matrix);
    leaves.words = matrix->words + matrix->first_column * words_in_value(matrix) * leaves.word_step;
    leaves.reversed_bits = (unsigned)shape->depth;
    return leaves;
}

bool merkle_take_matrix(struct merkle_call *call, const struct adit_merkle_matrix *matrix,
                        struct adit_merkle_shape *shape, struct merkle_sponges *leaves) {
    if (!measure(call, matrix, shape))
        return false;
    if (matrix->word_count < shape->words)
        return merkle_fail(call, BAD_SHAPE,
                           "the matrix has %" PRIu64 " words, but its shape needs %" PRIu64,
                           matrix->word_count, shape->words);
    if (!merkle_check_buffer(call, "matrix", matrix->words, shape->words * sizeof(uint64_t),
                             sizeof(uint64_t), matrix->memory))
        return false;
    *leaves = leaves_of(matrix, shape);
    return true;
}

bool merkle_take_tree(struct merkle_call *call, const struct adit_merkle_tree *tree,
                      const struct adit_merkle_shape *shape) {
    if (!tree)
        return merkle_fail(call, BAD_ARGUMENT, "the tree is NULL");
    if (tree->node_count < shape->nodes)
        return merkle_fail(call, BAD_SHAPE,
                           "the tree has room for %" PRIu64 " nodes, but its shape needs %" PRIu64,
                           tree->node_count, shape->nodes);
    size_t alignment = tree->memory == ADIT_MERKLE_GPU_MEMORY ? sizeof(uint64_t) : 1;
    return merkle_check_reserved(call, "tree", tree->reserved, sizeof tree->reserved) &&
           merkle_check_buffer(call, "tree", tree->nodes, shape->nodes * sizeof *tree->nodes,
                               alignment, tree->memory);
}
