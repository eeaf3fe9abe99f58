// The options of adit-worker commit.
#pragma once

#include "common/program.h"

// Columns first to first + count - 1. Both are 0 for all.
struct column_range {
    uint64_t first, count;
};

struct commit_options {
    uint64_t rows, columns;
    unsigned layout, leaf; // Places in the lists below.
    bool ext3;
    struct column_range range;
};

extern const char *const commit_layout_names[], *const commit_leaf_names[];

setting_parser setting_column_range; // struct column_range

command_runner run_commit;
