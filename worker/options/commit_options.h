// How the options of `adit-worker commit` are written.
#pragma once

#include <adit/merkle.h>

#include "common/settings.h"

// A .npy file's own order, and for raw words column-major.
enum { COMMIT_LAYOUT_AUTO = ADIT_MERKLE_FRI + 1 };

// In the order of the Merkle library's enums, and then of that one.
extern const char *const commit_layout_names[], *const commit_leaf_names[];

setting_parser setting_column_range; // struct column_range
