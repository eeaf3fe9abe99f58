#include "worker/commands/matrix_shape.h"

#include <inttypes.h>
#include <sys/param.h>

#include "worker/options/commit_options.h"

static struct adit_merkle_matrix matrix_of_flags(const struct worker_options *options) {
    const struct commit_options *commit = &options->commit;
    return (struct adit_merkle_matrix){
        .rows = commit->rows,
        .columns = commit->columns,
        .stride = options->stride,
        .first_column = commit->range.first,
        .column_count = commit->range.count,
        .layout = commit->layout == COMMIT_LAYOUT_AUTO ? ADIT_MERKLE_COLUMN_MAJOR : commit->layout,
        .field = commit->ext3 ? ADIT_MERKLE_EXT3 : ADIT_MERKLE_BASE,
        .leaf = commit->leaf,
    };
}

static bool measure(const struct adit_merkle_matrix *matrix, struct adit_merkle_shape *shape,
                    struct error *error) {
    struct adit_merkle_error cause;
    return adit_merkle_measure(matrix, shape, &cause) == ADIT_MERKLE_OK ||
           fail(error, "%s", cause.message);
}

// The functions that take a header give messages that follow the array's shape, and "but".

// An ext3 value is a third dimension, or with a flag three columns in turn.
static bool take_field(const struct npy_header *header, struct adit_merkle_matrix *matrix,
                       uint64_t *columns, struct error *error) {
    *columns = header->shape[1];
    if (header->rank == 3) {
        matrix->field = ADIT_MERKLE_EXT3;
        if (header->shape[2] != 3)
            return fail(error, "a third dimension must be the 3 words of an ext3 value. Reshape "
                               "the array to (rows, columns)");
        return !header->fortran_order || *columns == 1 ||
               fail(error, "in Fortran order, which parts each value's words. Save "
                           "numpy.ascontiguousarray(a)");
    }
    if (matrix->field == ADIT_MERKLE_BASE && matrix->layout != ADIT_MERKLE_FRI)
        return true;
    *columns /= 3;
    return header->shape[1] % 3 == 0 ||
           fail(error, "with %s each value takes 3 words of a row",
                matrix->layout == ADIT_MERKLE_FRI ? "--layout fri" : "--ext3");
}

static bool take_layout(const struct npy_header *header, unsigned flag,
                        struct adit_merkle_matrix *matrix, struct error *error) {
    enum adit_merkle_layout stored =
        header->fortran_order ? ADIT_MERKLE_COLUMN_MAJOR : ADIT_MERKLE_ROW_MAJOR;
    bool fits_both = header->shape[1] == 1 && header->shape[2] == 1;
    if (flag == COMMIT_LAYOUT_AUTO)
        matrix->layout = stored;
    else if (flag == ADIT_MERKLE_FRI && header->fortran_order)
        return fail(error, "in Fortran order, and --layout fri needs C order. Save "
                           "numpy.ascontiguousarray(a)");
    else if (flag != ADIT_MERKLE_FRI && flag != stored && !fits_both)
        return fail(error, "is %s, and --layout is %s. Leave the flag out",
                    commit_layout_names[stored], commit_layout_names[flag]);
    return true;
}

static bool take_number(const char *flag, uint64_t *number, uint64_t stored, struct error *error) {
    if (*number && *number != stored)
        return fail(error, "%s is %" PRIu64 ", not %" PRIu64 ". Leave the flag out", flag, *number,
                    stored);
    *number = stored;
    return true;
}

static bool take_header(const struct npy_header *header, const struct worker_options *options,
                        struct adit_merkle_matrix *matrix, struct adit_merkle_shape *shape,
                        struct error *error) {
    uint64_t rows = header->shape[0], columns;
    if (!take_field(header, matrix, &columns, error) ||
        !take_layout(header, options->commit.layout, matrix, error) ||
        !take_number("--rows", &matrix->rows, rows, error) ||
        !take_number("--columns", &matrix->columns, columns, error))
        return false;
    uint64_t row_words = header->shape[1] * header->shape[2];
    if (!take_number("--stride", &matrix->stride,
                     matrix->layout == ADIT_MERKLE_COLUMN_MAJOR ? rows : row_words, error))
        return false;
    if (measure(matrix, shape, error))
        return true;
    bool may_be_transposed =
        header->rank == 2 && (rows == 1 || !powerof2(rows)) && row_words > 1 && powerof2(row_words);
    return may_be_transposed &&
           fail(error, "%s. If its rows are the columns, save a.T", error->message);
}

bool matrix_shape_find(const char *path, const struct npy_header *header,
                       const struct worker_options *options, struct adit_merkle_matrix *matrix,
                       struct adit_merkle_shape *shape, struct error *error) {
    *matrix = matrix_of_flags(options);
    if (header)
        return take_header(header, options, matrix, shape, error) ||
               fail(error, "%s has the shape (%s), but %s", path,
                    npy_list(header, header->shape).text, error->message);
    if (!matrix->rows || !matrix->columns)
        return fail(error, "%s is needed, as %s is not a .npy file",
                    matrix->rows ? "--columns C" : "--rows N", path);
    return measure(matrix, shape, error);
}
