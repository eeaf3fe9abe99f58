#include "kernels/goldilocks/field.h"

#include <assert.h>

uint64_t gl_pow(uint64_t x, uint64_t exponent) {
    uint64_t power = 1;
    for (; exponent; exponent >>= 1, x = gl_mul(x, x))
        if (exponent & 1)
            power = gl_mul(power, x);
    return power;
}

uint64_t gl_inverse(uint64_t x) {
    return gl_pow(x, GL_P - 2);
}

static void subtract_multiple(uint64_t *row, uint64_t factor, const uint64_t *other, size_t size) {
    for (size_t i = 0; i < size; i++)
        row[i] = gl_sub(row[i], gl_mul(factor, other[i]));
}

void gl_solve(uint64_t *matrix, size_t rows, size_t columns, size_t unknowns) {
    for (size_t k = 0; k < unknowns; k++) {
        uint64_t *pivot = &matrix[k * columns];
        for (size_t below = k + 1; pivot[k] == 0; below++) {
            assert(below < rows);
            subtract_multiple(pivot, 1, &matrix[below * columns], columns);
        }
        uint64_t scale = gl_inverse(pivot[k]);
        for (size_t i = 0; i < columns; i++)
            pivot[i] = gl_mul(pivot[i], scale);
        for (size_t r = 0; r < rows; r++)
            if (r != k)
                subtract_multiple(&matrix[r * columns], matrix[r * columns + k], pivot, columns);
    }
    for (size_t i = unknowns * columns; i < rows * columns; i++)
        assert(matrix[i] == 0);
}
