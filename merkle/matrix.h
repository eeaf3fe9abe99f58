// A caller's matrix and tree, checked.
#pragma once

#include "merkle/arguments.h"
#include "merkle/sponges.h"

// Checks the matrix, and describes its leaves. The caller has yet to set their `level`.
bool merkle_take_matrix(struct merkle_call *call, const struct adit_merkle_matrix *matrix,
                        struct adit_merkle_shape *shape, struct merkle_sponges *leaves);

bool merkle_take_tree(struct merkle_call *call, const struct adit_merkle_tree *tree,
                      const struct adit_merkle_shape *shape);
