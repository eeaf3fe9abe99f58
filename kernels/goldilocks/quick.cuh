// The shortest Goldilocks products, and a watch that tells when one may have gone wrong.
//
// A quick result is wrong only if a 32-bit word wraps when a few carries reach it, about once in
// 2^30. Such a word is left next to zero, on one side or the other, and that is what a Watch sees.
#pragma once

#include "kernels/goldilocks/field.cuh"

namespace gl::quick {

// fold() leaves f too much, so a product starts from 1 + (f - 2) f, which is -f. These ride in
// addends that would be zero, and a wide has room for them.
HIDDEN uint64_t LOW_BIAS = 1, CROSS_BIAS = GL_EPSILON - 1, SQUARE_CROSS_BIAS = GL_EPSILON / 2;

// The columns of reduce(), with h1 + k above the second.
DEVICE_FN uint64_t column_of(Product p) {
    return add3(pair(hi(p.low), hi(p.high)), p.middle, lo(p.high));
}

// p + f - (top - h1) f, in two more instructions: the high word of the subtraction takes h1 + k
// back and `top` away, which leaves it k.
DEVICE_FN uint64_t fold(Product p, uint64_t column, uint32_t top) {
    return sub3(pair(lo(p.low), lo(column)), pair(lo(p.high), top),
                pair(hi(column), complement(hi(column))));
}

DEVICE_FN uint64_t fold(Product p) {
    return fold(p, column_of(p), hi(p.high));
}

// Three wides and seven other instructions.
DEVICE_FN uint64_t square(uint64_t a) {
    uint64_t cross = wide(lo(a), hi(a)) + SQUARE_CROSS_BIAS;
    return fold(
        {wide(lo(a), lo(a)) + LOW_BIAS, lo(cross) << 1, wide(hi(a), hi(a)) + (cross >> 31)});
}

// Four wides and six.
DEVICE_FN uint64_t mul(uint64_t a, uint64_t b) {
    uint32_t carry = 0;
    uint64_t cross = wide_add(hi(a), lo(b), wide(lo(a), hi(b)) + CROSS_BIAS, carry);
    return fold(
        {wide(lo(a), lo(b)) + LOW_BIAS, lo(cross), wide(hi(a), hi(b)) + pair(hi(cross), carry)});
}

// Quick arithmetic that is exact for as long as is_sure(). A product needs one factor that this
// watch has made or seen: that keeps h1 + k from wrapping.
class Watch {
  public:
    static constexpr uint32_t MARGIN = 8; // More than any word is moved by carries.

    DEVICE_FN bool is_sure() const {
        return nearest >= 2 * MARGIN;
    }

    DEVICE_FN uint64_t see(uint64_t x) {
        nearest = least_of_sum(nearest, hi(x), MARGIN);
        return x;
    }

    DEVICE_FN uint64_t square(uint64_t a) {
        return see(quick::square(a));
    }

    DEVICE_FN uint64_t mul(uint64_t a, uint64_t b) {
        return see(quick::mul(a, b));
    }

    // a * b + c, for c below p.
    DEVICE_FN uint64_t mul(uint64_t a, uint64_t b, uint64_t c) {
        uint32_t carry = 0;
        uint64_t cross = wide_add(hi(a), lo(b), wide(lo(a), hi(b)) + CROSS_BIAS, carry);
        Product p = {c + 1, lo(cross), pair(hi(cross), carry)};
        wide_add_both(a, b, p.low, p.high);
        return see(fold(p));
    }

    // Any two words.
    DEVICE_FN uint64_t add(uint64_t a, uint64_t b) {
        uint64_t column = uint64_t(hi(a)) + hi(b);
        return see(sub3(pair(lo(a), lo(column)) + pair(lo(b), hi(column)), hi(column), 0));
    }

    // The sum of up to three products of any words, in one reduction.
    template <int N>
    DEVICE_FN uint64_t dot(const uint64_t (&a)[N], const uint64_t (&b)[N]) {
        uint32_t carries = 0, beyond = 0;
        uint64_t cross = wide(lo(a[0]), hi(b[0])) + CROSS_BIAS;
        UNROLLED
        for (int i = 0; i < N; i++) {
            if (i > 0)
                cross = wide_add(lo(a[i]), hi(b[i]), cross, carries);
            cross = wide_add(hi(a[i]), lo(b[i]), cross, carries);
        }
        Product p = {wide(lo(a[0]), lo(b[0])) + LOW_BIAS, lo(cross),
                     wide_add(hi(a[0]), hi(b[0]), pair(hi(cross), carries), beyond)};
        UNROLLED
        for (int i = 1; i < N; i++)
            wide_add_both(a[i], b[i], p.low, p.high, beyond);
        return see(fold(p, see(column_of(p)), hi(p.high) + beyond)); // f^4 = -f
    }

  private:
    uint32_t nearest = UINT32_MAX; // The least of the high words seen, each plus MARGIN.
};

} // namespace gl::quick
