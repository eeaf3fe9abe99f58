// Writes arithmetic on a curve's points as instructions. A point is (X : Z), in two of the table's
// slots.
#pragma once

#include <stddef.h>

#include "kernels/ecm/program.h"

// The slots below ECM_FIRST_FREE_SLOT are the assembler's own.
enum { ECM_ZERO_SLOT, ECM_FIRST_FREE_SLOT = 4 };

// What each costs, in products.
enum { ECM_SUM_COST = 6, ECM_LADDER_BIT_COST = 10 };

struct ecm_slots {
    unsigned x, z;
};

// It grows as it is written. Like GMP, it aborts if there is no memory.
struct ecm_program {
    struct ecm_instruction *instructions;
    size_t count, capacity;
};

void ecm_program_destroy(struct ecm_program *program);

// With ECM_MULTIPLY, this is r *= T[a].
void ecm_emit(struct ecm_program *program, enum ecm_operation operation, unsigned a);

// r *= T[a] - T[b]
void ecm_emit_difference(struct ecm_program *program, unsigned a, unsigned b);

// T[to] *= T[by]
void ecm_emit_product(struct ecm_program *program, unsigned to, unsigned by);

// Copies Q from the ladder, and fills ECM_ZERO_SLOT. Every program begins with this.
void ecm_emit_import(struct ecm_program *program, struct ecm_slots to);

// p + q, given p - q. `to` may be any of the three.
void ecm_emit_sum(struct ecm_program *program, struct ecm_slots to, struct ecm_slots p,
                  struct ecm_slots q, struct ecm_slots difference);

// Leaves k P in multiples[0], and (k + 1) P in multiples[1], for a k above 0. Neither may be P.
void ecm_emit_ladder(struct ecm_program *program, const struct ecm_slots multiples[2],
                     struct ecm_slots p, uint64_t k);
