// Montgomery's ladder, for one curve.
#pragma once

#include "kernels/ecm/ring.cuh"

namespace ecm {

// X is reduced. Neither is in Montgomery's form: a step scales both alike, so the point is the
// same.
template <int N>
struct Point {
    Words<N> x, z;
};

// A step's products, in their order. (X1 : Z1) is the point that is doubled.
enum Product {
    U,        // (Z1 - X1)(Z2 + X2)
    V,        // (Z1 + X1)(Z2 - X2)
    SUM_X,    // (U + V)^2
    SUM_Z,    // (V - U)^2, to be doubled
    F,        // (Z1 + X1)^2
    G,        // (Z1 - X1)^2
    DOUBLE_Z, // (F - G)(G + d (F - G))
    DOUBLE_X, // F G
    PRODUCTS
};

// Doubles one point and adds it to the other. The products go round one loop, so that a kernel has
// one copy of the multiplication, the squaring and the reduction. After each, its result is put
// away and the next operands are fetched, with the points' own four numbers as the only scratch.
template <int N>
DEVICE_FN void step(const Ring<N> &ring, uint32_t sigma, Point<N> &one, Point<N> &other) {
    Words<N> x = one.x, z = one.z;
    Words<N> a = ring.subtract(z, x);
    one = {ring.add(z, x), a};
    x = other.x, z = other.z;
    other.z = ring.subtract(z, x);
    Words<N> b = ring.add(z, x);
    ROLLED
    for (int product = U; product < PRODUCTS; product++) {
        bool squares = product >= SUM_X && product <= G;
        Words<N> result = ring.reduce(squares ? ring.whole_square(a) : ring.whole_product(a, b));
        b = result;
        switch (product) {
        case U:
            other.x = result;
            a = one.x, b = other.z;
            break;
        case V:
            x = other.x;
            other.z = ring.subtract(result, x);
            a = ring.add(result, x);
            break;
        case SUM_X:
            other.x = result;
            a = other.z;
            break;
        case SUM_Z:
            other.z = ring.add(result, result);
            a = one.x;
            break;
        case F:
            one.x = result;
            a = one.z;
            break;
        case G:
            one.z = result;
            a = ring.subtract(one.x, result);
            b = ring.add(ring.scale(a, sigma), result);
            break;
        case DOUBLE_Z:
            a = one.x, b = one.z;
            one.z = result;
            break;
        default:
            one.x = result;
            return;
        }
    }
}

// Takes bits `high` - 1 down to `low` of a piece of the exponent. The points are L and H.
template <int N>
DEVICE_FN void climb(const Ring<N> &ring, uint32_t sigma, Point<N> (&points)[2],
                     const uint32_t *piece, uint32_t low, uint32_t high) {
    ROLLED
    for (uint32_t place = high; place-- > low;) {
        uint32_t bit = piece[place / 32] >> place % 32 & 1;
        step(ring, sigma, points[bit], points[1 - bit]);
    }
}

} // namespace ecm
