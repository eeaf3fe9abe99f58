// Goldilocks arithmetic on the CPU, against the % operator.
#include "tests/unit/testing.h"

#define VECTOR_LANES 2
#define VECTOR_MUL32(a, b) (((a)&GL_EPSILON) * ((b)&GL_EPSILON))
#include "kernels/goldilocks/vector.h"

enum { TRIALS = 300000 };

static void reduction_is_exact_at_its_edges(void **state) {
    uint64_t seed = 1;
    assert_int_equal(gl_reduce(GL_P), 0);
    assert_int_equal(gl_reduce(UINT64_MAX), GL_EPSILON - 1);
    assert_int_equal(gl_reduce((gl_wide)1 << 96), GL_P - 1);
    for (int i = 0; i < TRIALS; i++) {
        uint64_t a = next_edge(&seed), b = next_edge(&seed);
        assert_int_equal(gl_reduce((gl_wide)a << 64 | b), ((gl_wide)a << 64 | b) % GL_P);
        assert_int_equal(gl_mul(a, b), (gl_wide)a * b % GL_P);
        assert_int_equal(gl_add(gl_sub(a, b), b), a % GL_P);
    }
}

static void vector_arithmetic_is_exact_at_its_edges(void **state) {
    uint64_t seed = 2;
    for (int i = 0; i < TRIALS; i++) {
        uint64_t a = next_edge(&seed), b = next_edge(&seed), c = next_edge(&seed);
        vector product = vector_mul_add(vector_all(a), vector_all(b), vector_all(c));
        assert_int_equal(product[1] % GL_P, ((gl_wide)a * b + c) % GL_P);
        vector joined = vector_join(vector_all(a >> 1), vector_all(b >> 1));
        assert_int_equal(joined[0] % GL_P, ((a >> 1) + ((gl_wide)(b >> 1) << 32)) % GL_P);
    }
}

static void solving_copes_with_a_zero_pivot(void **state) {
    uint64_t system[] = {0, 2, 6, 5, 1, 23}; // 2y = 6, 5x + y = 23
    gl_solve(system, 2, 3, 2);
    assert_memory_equal(system, ((uint64_t[]){1, 0, 4, 0, 1, 3}), sizeof system);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reduction_is_exact_at_its_edges),
        cmocka_unit_test(vector_arithmetic_is_exact_at_its_edges),
        cmocka_unit_test(solving_copes_with_a_zero_pivot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
