// How the options of `adit-worker commit` are written.
#pragma once

#include "common/settings.h"

// In the order of the Merkle library's enums.
extern const char *const commit_layout_names[], *const commit_leaf_names[];

setting_parser setting_column_range; // struct column_range
