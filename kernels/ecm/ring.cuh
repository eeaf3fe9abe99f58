// Arithmetic modulo the number that is being factored, in w = 32 N bits. M is a multiple of that
// number with 7 spare bits at most. A value is "reduced" if it is below M. Any other is only known
// to be below 2^w, so no bit need be spare.
#pragma once

#include "kernels/ecm/fold.cuh"
#include "kernels/ecm/product.cuh"

namespace ecm {

// One lane's view of it.
template <int N>
struct Ring {
    using Number = Words<N>;

    const Modulus<N> &modulus;
    Row<N> *rows; // The warp's.
    int lane;

    // b must be reduced.
    DEVICE_FN Number add(Number a, const Number &b) const {
        if (add_to(a, b))
            subtract_from(a, modulus.m);
        return a;
    }

    // b must be reduced.
    DEVICE_FN Number subtract(Number a, const Number &b) const {
        if (subtract_from(a, b))
            add_to(a, modulus.m);
        return a;
    }

    // Reduces an a that is below 2 M.
    DEVICE_FN Number settle(const Number &a) const {
        return subtract(a, modulus.m);
    }

    DEVICE_FN Words<2 * N> whole_product(const Number &a, const Number &b) const {
        return multiply<N, Row<N>::STASHES>(a, b, rows[lane].numbers);
    }

    DEVICE_FN Words<2 * N> whole_square(const Number &a) const {
        return square<N, Row<N>::STASHES>(a, rows[lane].numbers);
    }

    // x / 2^(w + 32), reduced. With a roomy modulus it is x / 2^w, and x must be below 9 M^2. The
    // whole warp must call it together.
    DEVICE_FN Number reduce(const Words<2 * N> &x) const {
        Folded<N> sum = fold(modulus, low_half(x), rows, lane);
        sum.top = add_to(sum.body, high_half(x), sum.top);
        if (modulus.roomy) {
            // The high half is below 9 M / 32, and the fold hardly above M / 2.
            add_to<N / QUAD>(sum.body, part<N / QUAD, N - N / QUAD>(sum.overflows));
            return sum.body;
        }
        // This is below M + 2^(w - 15), and its top word nearly always shows it to be reduced.
        Number result;
        uint32_t m_top = modulus.m[N - 1];
        uint32_t carry = divide_by_word(result, sum.body, sum.top, sum.overflows, 0);
        if (pair(result[N - 1], carry) >= m_top) {
            Number less = result;
            if (subtract_from(less, modulus.m, carry) == 0)
                result = less;
        }
        return result;
    }

    // a * small / 2^32, for a reduced a. It is below 2 M.
    DEVICE_FN Number scale(const Number &a, uint32_t small) const {
        Number even, odd = {}, result;
        uint32_t top = 0;
        UNROLLED
        for (int i = 0; i < N; i++) {
            uint64_t product = wide(a[i], small);
            (i % 2 ? odd : even)[i] = lo(product);
            (i + 1 == N ? top : (i % 2 ? odd : even)[i + 1]) = hi(product);
        }
        if (divide_by_word(result, even, 0, odd, top))
            subtract_from(result, modulus.m);
        return result;
    }

  private:
    // One word of Montgomery's reduction, of the sum of two numbers of N + 1 words. Returns the bit
    // above the result. `a_top` must have room for a carry.
    DEVICE_FN uint32_t divide_by_word(Number &result, Number a, uint32_t a_top, const Number &b,
                                      uint32_t b_top) const {
        Number m = modulus.m;
        uint32_t multiple = (a[0] + b[0]) * modulus.inverse;
        a_top = add_row(a, 0, m, 0, multiple).add(a_top, 0);
        UNROLLED
        for (int i = 0; i < N; i++)
            result[i] = i + 1 < N ? b[i + 1] : b_top;
        uint32_t carry = add_row(result, -1, m, 1, multiple).add(0, 0);
        Chain chain;
        chain.add(a[0], b[0]);
        UNROLLED
        for (int i = 0; i < N; i++)
            result[i] = chain.add(result[i], i + 1 < N ? a[i + 1] : a_top);
        return chain.add(carry, 0);
    }
};

} // namespace ecm
