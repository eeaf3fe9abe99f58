#include "kernels/ecm/assembler.h"

#include <stdbool.h>
#include <stdlib.h>

enum { SCRATCH_1 = ECM_ZERO_SLOT + 1, SCRATCH_2, SCRATCH_3 };

void ecm_program_destroy(struct ecm_program *program) {
    free(program->instructions);
}

static void append(struct ecm_program *program, enum ecm_operation operation, unsigned a,
                   unsigned b) {
    if (program->count == program->capacity) {
        program->capacity = 2 * program->capacity + 1024;
        struct ecm_instruction *grown =
            reallocarray(program->instructions, program->capacity, sizeof *grown);
        if (!grown)
            abort();
        program->instructions = grown;
    }
    program->instructions[program->count++] =
        (struct ecm_instruction){operation & 0xff, a & 0xfff, b & 0xfff};
}

void ecm_emit(struct ecm_program *program, enum ecm_operation operation, unsigned a) {
    append(program, operation, a, ECM_ZERO_SLOT);
}

void ecm_emit_difference(struct ecm_program *program, unsigned a, unsigned b) {
    append(program, ECM_MULTIPLY, a, b);
}

void ecm_emit_product(struct ecm_program *program, unsigned to, unsigned by) {
    ecm_emit(program, ECM_LOAD, to);
    ecm_emit(program, ECM_MULTIPLY, by);
    ecm_emit(program, ECM_STORE, to);
}

void ecm_emit_import(struct ecm_program *program, struct ecm_slots to) {
    ecm_emit(program, ECM_IMPORT, ECM_POINT_X);
    ecm_emit(program, ECM_STORE, to.x);
    ecm_emit(program, ECM_IMPORT, ECM_POINT_Z);
    ecm_emit(program, ECM_STORE, to.z);
    ecm_emit(program, ECM_SUBTRACT, to.z);
    ecm_emit(program, ECM_STORE, ECM_ZERO_SLOT);
}

// r = T[a] + T[b], or T[a] - T[b]
static void combine(struct ecm_program *program, unsigned a, enum ecm_operation sign, unsigned b) {
    ecm_emit(program, ECM_LOAD, a);
    ecm_emit(program, sign, b);
}

static void square(struct ecm_program *program) {
    ecm_emit(program, ECM_STORE, SCRATCH_3);
    ecm_emit(program, ECM_MULTIPLY, SCRATCH_3);
}

// With U = (Xp - Zp)(Xq + Zq) and V = (Xp + Zp)(Xq - Zq), it is (Z (U + V)^2 : X (U - V)^2), where
// (X : Z) is the difference.
void ecm_emit_sum(struct ecm_program *program, struct ecm_slots to, struct ecm_slots p,
                  struct ecm_slots q, struct ecm_slots difference) {
    enum { U = SCRATCH_1, V = SCRATCH_2, SUM_X = SCRATCH_3 };
    combine(program, q.x, ECM_ADD, q.z);
    ecm_emit_difference(program, p.x, p.z);
    ecm_emit(program, ECM_STORE, U);
    combine(program, p.x, ECM_ADD, p.z);
    ecm_emit_difference(program, q.x, q.z);
    ecm_emit(program, ECM_STORE, V);

    ecm_emit(program, ECM_ADD, U);
    square(program);
    ecm_emit(program, ECM_MULTIPLY, difference.z);
    ecm_emit(program, ECM_STORE, SUM_X);

    combine(program, U, ECM_SUBTRACT, V);
    ecm_emit_difference(program, U, V);
    ecm_emit(program, ECM_MULTIPLY, difference.x);
    ecm_emit(program, ECM_STORE, to.z);
    ecm_emit(program, ECM_LOAD, SUM_X);
    ecm_emit(program, ECM_STORE, to.x);
}

// With F = (X + Z)^2 and G = (X - Z)^2, it is (F G : (F - G)(G + d (F - G))).
static void emit_double(struct ecm_program *program, struct ecm_slots to, struct ecm_slots p) {
    enum { F = SCRATCH_1, G = SCRATCH_2 };
    combine(program, p.x, ECM_ADD, p.z);
    square(program);
    ecm_emit(program, ECM_STORE, F);
    combine(program, p.x, ECM_SUBTRACT, p.z);
    ecm_emit_difference(program, p.x, p.z);
    ecm_emit(program, ECM_STORE, G);

    ecm_emit(program, ECM_MULTIPLY, F);
    ecm_emit(program, ECM_STORE, to.x);

    combine(program, F, ECM_SUBTRACT, G);
    ecm_emit(program, ECM_SCALE, 0);
    ecm_emit(program, ECM_ADD, G);
    ecm_emit_difference(program, F, G);
    ecm_emit(program, ECM_STORE, to.z);
}

void ecm_emit_ladder(struct ecm_program *program, const struct ecm_slots multiples[2],
                     struct ecm_slots p, uint64_t k) {
    ecm_emit(program, ECM_LOAD, p.x);
    ecm_emit(program, ECM_STORE, multiples[0].x);
    ecm_emit(program, ECM_LOAD, p.z);
    ecm_emit(program, ECM_STORE, multiples[0].z);
    emit_double(program, multiples[1], p);
    for (int place = 62 - __builtin_clzll(k); place >= 0; place--) {
        bool bit = k >> place & 1;
        ecm_emit_sum(program, multiples[!bit], multiples[0], multiples[1], p);
        emit_double(program, multiples[bit], multiples[bit]);
    }
}
