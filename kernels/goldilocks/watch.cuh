// Goldilocks arithmetic with the short reductions, and a watch that tells if any may be wrong.
//
// A short reduction is wrong only if a 32-bit word wraps when a few carries reach it, about once in
// 2^30. That leaves the word next to zero, on one side or the other, which one instruction notes.
#pragma once

#include "kernels/goldilocks/field.cuh"

namespace gl {

// Does arithmetic while it watches for such a wrap. If it is sure afterwards, every result that it
// returned is right.
class Watch {
  public:
    static constexpr uint32_t MARGIN = 8; // More than carries ever move a word.

    DEVICE_FN bool is_sure() const {
        return nearest >= 2 * MARGIN;
    }

    DEVICE_FN uint64_t see(uint64_t x) {
        nearest = least_of_sum(nearest, hi(x), MARGIN);
        return x;
    }

    // In these three, `a` is a word that this watch has seen or made. So a product's top word has
    // room for the carries that the reduction adds to it.
    DEVICE_FN uint64_t square(uint64_t a) {
        return see(reduce<false>(gl::square(a)));
    }

    DEVICE_FN uint64_t mul(uint64_t a, uint64_t b) {
        return see(reduce<false>(product(a, b)));
    }

    DEVICE_FN uint64_t mul_add(uint64_t a, uint64_t b, uint64_t c) {
        return see(reduce<false>(product(a, b, c)));
    }

    // The rest take any words.
    DEVICE_FN uint64_t add(uint64_t a, uint64_t b) {
        uint64_t column = uint64_t(hi(a)) + hi(b);
        return see(pair(lo(a), lo(column)) + pair(lo(b), hi(column)) - hi(column));
    }

    // A sum of products, with one reduction. What passes 128 bits is worth f^4, which is -f.
    template <int N>
    DEVICE_FN uint64_t dot(const uint64_t (&a)[N], const uint64_t (&b)[N]) {
        static_assert(N <= 3, "more carries would need a wider margin");
        uint32_t carries = 0, beyond = 0;
        uint64_t cross = wide(lo(a[0]), hi(b[0]));
        UNROLLED
        for (int i = 0; i < N; i++) {
            if (i > 0)
                cross = wide_add(lo(a[i]), hi(b[i]), cross, carries);
            cross = wide_add(hi(a[i]), lo(b[i]), cross, carries);
        }
        uint64_t low = wide(lo(a[0]), lo(b[0]));
        uint64_t high = wide_add(hi(a[0]), hi(b[0]), pair(hi(cross), carries), beyond);
        UNROLLED
        for (int i = 1; i < N; i++)
            wide_add_both(a[i], b[i], low, high, beyond);
        // As in reduce(), but here the top word may be anything, and so may wrap.
        uint64_t column = see(add3(pair(hi(low), hi(high)), lo(cross), lo(high)));
        return see(sub3(pair(lo(low), lo(column)), pair(lo(high), hi(high) + beyond),
                        pair(hi(column), -hi(column))));
    }

  private:
    uint32_t nearest = UINT32_MAX; // The least of the high words seen, each plus MARGIN.
};

} // namespace gl
