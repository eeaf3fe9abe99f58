// The input of `adit-worker commit`: raw words or a NumPy .npy, from a file or a pipe.
#pragma once

#include <adit/merkle.h>

#include "worker/options/options.h"

struct matrix_file {
    const char *path;
    struct adit_merkle_matrix matrix;
    struct adit_merkle_shape shape;
    uint8_t *mapping;
    size_t mapped_bytes;
};

// The path "-" is standard input. If a file shrinks while it is open, the program exits. Close it
// after a failure too.
MUST_USE bool matrix_file_open(struct matrix_file *input, const char *path,
                               const struct worker_options *options, struct error *error);
void matrix_file_close(struct matrix_file *input);
