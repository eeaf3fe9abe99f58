// The shape of the matrix that `adit-worker commit` is given: from its flags, or from a .npy
// header.
#pragma once

#include <adit/merkle.h>

#include "worker/commands/npy.h"
#include "worker/options/options.h"

// Fills in all of the matrix but its words. `header` is NULL for a file of raw words. With a
// header, any flag that is given must agree with it.
MUST_USE bool matrix_shape_find(const char *path, const struct npy_header *header,
                                const struct worker_options *options,
                                struct adit_merkle_matrix *matrix, struct adit_merkle_shape *shape,
                                struct error *error);
