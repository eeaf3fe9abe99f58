// Writes stage 2's program, a segment at a time. Each segment multiplies the running product by
// x(i D Q) - x(j Q) for its giant steps' primes. It needs only the baby steps and that product, so
// a curve can be taken up again at any segment.
#pragma once

#include <stdbool.h>

#include "kernels/ecm/assembler.h"
#include "kernels/ecm/plan.h"

struct ecm_stage2 {
    struct ecm_plan plan;
    uint16_t babies[ECM_BABIES_MAX]; // Each one's j, ascending.
    bool *composite;                 // Of the odd numbers that a segment covers.
    struct ecm_program program;
};

// Like GMP, it aborts if there is no memory.
void ecm_stage2_init(struct ecm_stage2 *stage2, struct ecm_bounds bounds);
void ecm_stage2_destroy(struct ecm_stage2 *stage2);

// Replaces the program with this segment's. For an empty table, it first makes the baby steps.
void ecm_stage2_write(struct ecm_stage2 *stage2, uint64_t segment, bool table_is_empty);
