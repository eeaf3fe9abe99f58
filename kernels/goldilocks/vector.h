// Exact Goldilocks arithmetic on VECTOR_LANES elements at once. Elements are any 64-bit word.
// The file that includes this defines VECTOR_LANES, and VECTOR_MUL32(a, b) as the product of the
// low halves of each pair of lanes.
#pragma once

#include "kernels/goldilocks/field.h"
#include "kernels/vector.h"

// x + y in the lanes where a < b, and x in the others. With masks that is two instructions.
#ifndef VECTOR_ADD_IF_BELOW
#define VECTOR_ADD_IF_BELOW(x, y, a, b) ((x) + ((y) & (vector)((a) < (b))))
#endif

// x + top * 2^64, for the low half of `top`. After one wrap there is no room for a second.
VECTOR_FN vector vector_fold(vector x, vector top) {
    vector sum = x + VECTOR_MUL32(top, vector_all(GL_EPSILON));
    return VECTOR_ADD_IF_BELOW(sum, vector_all(GL_EPSILON), sum, x);
}

// low + high * 2^32, for sums of halves below 2^63.
VECTOR_FN vector vector_join(vector low, vector high) {
    high += low >> 32;
    return vector_fold(high << 32 | (low & GL_EPSILON), high >> 32);
}

VECTOR_FN vector vector_add(vector a, vector b) {
    return vector_join((a & GL_EPSILON) + (b & GL_EPSILON), (a >> 32) + (b >> 32));
}

// low + high * 2^64
VECTOR_FN vector vector_reduce(vector low, vector high) {
    vector difference = low - (high >> 32);
    return vector_fold(VECTOR_ADD_IF_BELOW(difference, vector_all(GL_P), low, difference), high);
}

// a * a, in three products of halves.
VECTOR_FN vector vector_square(vector a) {
    vector low = VECTOR_MUL32(a, a), cross = VECTOR_MUL32(a, a >> 32);
    vector high = VECTOR_MUL32(a >> 32, a >> 32) + ((cross + (low >> 33)) >> 31);
    return vector_reduce(low + (cross << 33), high);
}

// a * b + c. A product of halves has room for two more halves, so no step overflows.
VECTOR_FN vector vector_mul_add(vector a, vector b, vector c) {
    vector low = VECTOR_MUL32(a, b) + (c & GL_EPSILON);
    vector cross = VECTOR_MUL32(a >> 32, b) + (low >> 32) + (c >> 32);
    vector middle = VECTOR_MUL32(a, b >> 32) + (cross & GL_EPSILON);
    vector high = VECTOR_MUL32(a >> 32, b >> 32) + (cross >> 32) + (middle >> 32);
    return vector_reduce(middle << 32 | (low & GL_EPSILON), high);
}

// x^7 + c
VECTOR_FN vector vector_pow7_add(vector x, vector c) {
    vector zero = {0}, x2 = vector_mul_add(x, x, zero);
    return vector_mul_add(vector_mul_add(x2, x, zero), vector_mul_add(x2, x2, zero), c);
}
