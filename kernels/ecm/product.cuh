// Whole products and squares.
//
// IMAD.WIDE adds a product to an aligned pair of registers. So the products that begin at an even
// word are summed in one number and those at an odd word in another, and the two are added once.
#pragma once

#include "kernels/ecm/words.cuh"

namespace ecm {

// The words from which Karatsuba's method pays.
constexpr int KARATSUBA_PRODUCT = 16, KARATSUBA_SQUARE = 24;

// Adds b times every other word of a, from word `first`, to `sum` from word `at` + `first` on.
template <int N, int M>
DEVICE_FN Chain add_row(Words<M> &sum, int at, const Words<N> &a, int first, uint32_t b) {
    Chain chain;
    UNROLLED
    for (int i = first; i < N; i += 2)
        chain.add_product(sum[at + i], sum[at + i + 1], a[i], b);
    return chain;
}

template <int N>
DEVICE_FN Words<2 * N> multiply_by_rows(const Words<N> &a, const Words<N> &b) {
    Words<2 * N> sums[2] = {};
    // A row's first chain carries into a word that is still empty. Its second ends on a pair that
    // holds two such carries at most, and so cannot overflow.
    UNROLLED
    for (int i = 0; i < N; i++) {
        Chain chain = add_row(sums[i % 2], i, a, 0, b[i]);
        sums[0][N + i] = i > 0 ? chain.add(0, 0) : 0;
        add_row(sums[1 - i % 2], i, a, 1, b[i]);
    }
    add_to<1>(sums[0], part<1, 2 * N - 1>(sums[1]));
    return sums[0];
}

// Each product of two different words is made once. They are taken in shells, from the middle pair
// of words outwards, so that each chain ends on an empty pair and carries nothing out.
template <int N>
DEVICE_FN Words<2 * N> square_by_shells(const Words<N> &a) {
    Words<2 * N> sums[2] = {};
    UNROLLED
    for (int low = N / 2 - 1, high = N / 2; low >= 0; low--, high++) {
        UNROLLED
        for (int odd = 0; odd < 2; odd++) {
            Chain chain;
            UNROLLED
            for (int at = 2 * low + 2 - odd; at < 2 * high; at += 2) {
                int i = at <= low + high ? low : high;
                chain.add_product(sums[odd][at], sums[odd][at + 1], a[i], a[at - i]);
            }
        }
    }
    add_to<1>(sums[0], part<1, 2 * N - 1>(sums[1]));
    Words<2 *N> result = {};
    UNROLLED
    for (int i = 1; i < 2 * N; i++)
        result[i] = funnel(sums[0][i - 1], sums[0][i], 31);
    Chain chain;
    UNROLLED
    for (int i = 0; i < N; i++)
        chain.add_product(result[2 * i], result[2 * i + 1], a[i], a[i]);
    return result;
}

// low + middle 2^(16 N) + high 2^(32 N), where `top` is one more word of the middle.
template <int N>
DEVICE_FN Words<2 * N> overlap(const Words<N> &low, const Words<N> &middle, uint32_t top,
                               const Words<N> &high) {
    constexpr int H = N / 2;
    Words<2 * N> result;
    Chain chain;
    UNROLLED
    for (int i = 0; i < 2 * N; i++) {
        uint32_t word = i < N ? low[i] : high[i - N];
        result[i] = i < H ? word
                          : chain.add(word, i < H + N    ? middle[i - H]
                                            : i == H + N ? top
                                                         : 0);
    }
    return result;
}

// Karatsuba's three products go round a loop. The operands of the last two wait in two numbers, and
// each gives its place to the product before it. Given a `stash` of memory for those, the loop
// stays rolled, which saves registers and two thirds of the code.
//
// The middle is (a0 + a1)(b0 + b1) - a0 b0 - a1 b1. Each sum's carry stands for the other sum.
template <int N, bool Stashed = false>
DEVICE_FN Words<2 * N> multiply(const Words<N> &a, const Words<N> &b, Words<N> *stash = nullptr) {
    if constexpr (N < KARATSUBA_PRODUCT) {
        return multiply_by_rows(a, b);
    } else {
        constexpr int H = N / 2;
        Words<N> registers[2], *waiting = Stashed ? stash : registers, middle;
        Words<H> x = high_half(a), y = high_half(b);
        waiting[0] = join(x, y);
        uint32_t x_carry = add_to(x, low_half(a)), y_carry = add_to(y, low_half(b));
        waiting[1] = join(x, y);
        x = low_half(a), y = low_half(b);
        UNROLLED_BY(Stashed ? 1 : 3)
        for (int i = 0; i < 3; i++) {
            middle = multiply(x, y);
            if (i == 2)
                break;
            x = low_half(waiting[i]), y = high_half(waiting[i]);
            waiting[i] = middle;
        }
        uint32_t top = x_carry & y_carry;
        if (x_carry)
            top = add_to<H>(middle, y, top);
        if (y_carry)
            top = add_to<H>(middle, x, top);
        Words<N> low = waiting[0], high = waiting[1];
        top = subtract_from(middle, low, top);
        top = subtract_from(middle, high, top);
        return overlap(low, middle, top, high);
    }
}

// The middle is a0^2 + a1^2 - |a0 - a1|^2.
template <int N, bool Stashed = false>
DEVICE_FN Words<2 * N> square(const Words<N> &a, Words<N> *stash = nullptr) {
    if constexpr (N < KARATSUBA_SQUARE) {
        return square_by_shells(a);
    } else {
        Words<N> registers[2], *waiting = Stashed ? stash : registers, high;
        Words<N / 2> x = low_half(a);
        waiting[0] = a;
        waiting[1] = join(high_half(a), x);
        if (subtract_from(x, high_half(a))) {
            x = high_half(a);
            subtract_from(x, low_half(a));
        }
        UNROLLED_BY(Stashed ? 1 : 3)
        for (int i = 0; i < 3; i++) {
            high = square(x);
            if (i == 2)
                break;
            x = low_half(waiting[i]);
            waiting[i] = high;
        }
        Words<N> low = waiting[1], middle = low;
        uint32_t top = add_to(middle, high);
        top = subtract_from(middle, waiting[0], top);
        return overlap(low, middle, top, high);
    }
}

} // namespace ecm
