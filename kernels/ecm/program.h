// Stage 2 is a program with no branches, which the host writes and every curve runs alike. A curve
// has one register, r, and a table of numbers, T. All of those are always reduced.
#pragma once

#include <stdint.h>

enum ecm_operation {
    ECM_MULTIPLY, // r *= T[a] - T[b]
    ECM_LOAD,     // r = T[a]
    ECM_STORE,    // T[a] = r
    ECM_ADD,      // r += T[a]
    ECM_SUBTRACT, // r -= T[a]
    ECM_SCALE,    // r *= d, the curve's constant
    ECM_IMPORT,   // r = the ladder's number a
    ECM_EXPORT,   // The ladder's number a = r
};

// The ladder's four numbers. Stage 1 leaves its point Q in the first two. Stage 2 keeps its running
// product in the third, and r waits in the fourth between launches.
enum ecm_ladder_number { ECM_POINT_X, ECM_POINT_Z, ECM_PRODUCT, ECM_REGISTER };

struct ecm_instruction {
    uint32_t operation : 8, a : 12, b : 12;
};

// The instructions of one launch.
struct ecm_slice {
    const struct ecm_instruction *instructions;
    uint32_t count;
};

enum { ECM_SLICE_MAX = 1 << 15 };
