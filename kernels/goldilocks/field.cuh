// Goldilocks arithmetic for device code. An element is any 64-bit word of its residue.
//
// Write f for 2^32. Then f^2 = f - 1 and f^3 = -1, so reducing is a matter of adding 32-bit words
// in two columns. With Exact false, a reduction skips its last correction, which a random
// argument needs about once in 2^31 (join: once in 2^32 / hi(high)). The result is then wrong.
#pragma once

#include "kernels/device.cuh"
#include "kernels/goldilocks/field.h"

namespace gl {

// The integer low + middle * f + high * f^2.
struct Product {
    uint64_t low;
    uint32_t middle;
    uint64_t high;
};

// The integer low + high * f. Halves have room to be summed with no carry between them.
struct Halves {
    uint64_t low, high;
};

// a * b, in four wide multiplications. The high words of the cross terms ride in an addend.
DEVICE_FN Product product(uint64_t a, uint64_t b) {
    uint32_t carry = 0;
    uint64_t cross = wide_add(hi(a), lo(b), wide(lo(a), hi(b)), carry);
    return {wide(lo(a), lo(b)), lo(cross), wide(hi(a), hi(b)) + pair(hi(cross), carry)};
}

// a * b + c, at the same cost.
DEVICE_FN Product product(uint64_t a, uint64_t b, uint64_t c) {
    uint32_t carry = 0;
    uint64_t cross = wide_add(hi(a), lo(b), wide(lo(a), hi(b)), carry);
    Product p = {c, lo(cross), pair(hi(cross), carry)};
    wide_add_both(a, b, p.low, p.high);
    return p;
}

// a * a, in three.
DEVICE_FN Product square(uint64_t a) {
    uint64_t cross = wide(lo(a), hi(a));
    return {wide(lo(a), lo(a)), lo(cross) << 1, wide(hi(a), hi(a)) + (cross >> 31)};
}

// a * a + c
DEVICE_FN Product square(uint64_t a, uint64_t c) {
    uint64_t cross = wide(lo(a), hi(a));
    Product p = {c, lo(cross) << 1, cross >> 31};
    wide_add_both(a, a, p.low, p.high);
    return p;
}

// Brings back a value that lies within 2^63 of [0, 2^64), as one step of 2^64 is one of f - 1.
DEVICE_FN uint64_t unwrap(__int128 value) {
    return uint64_t(value) + uint64_t(value >> 64) * GL_EPSILON;
}

// With high = h0 + h1 f, the columns are (lo(low) - h0 - h1) + (hi(low) + middle + h0) f. What
// carries out of the second, k, is worth k (f - 1).
template <bool Exact>
DEVICE_FN uint64_t reduce(Product p) {
    if constexpr (Exact) {
        uint64_t column = add3(hi(p.low), p.middle, lo(p.high));
        return unwrap(__int128(pair(lo(p.low), lo(column))) + pair(0, hi(column)) -
                      add3(lo(p.high), hi(p.high), hi(column)));
    }
    // h1 sits above the column, so that one addition gives h1 + k. Five instructions in all.
    uint64_t column = add3(pair(hi(p.low), hi(p.high)), p.middle, lo(p.high));
    return sub3(pair(lo(p.low), lo(column)), p.high, pair(hi(column), -hi(column)));
}

// The two columns of reduce(), for a sum to take as they are. Both are below 3 f. The first is
// kept from going negative, so the result stands for the product plus SPLIT_BIAS.
constexpr uint64_t SPLIT_BIAS = uint64_t(2) << 32;

DEVICE_FN Halves split(Product p) {
    return {sub3(pair(lo(p.low), SPLIT_BIAS >> 32), lo(p.high), hi(p.high)),
            add3(hi(p.low), p.middle, lo(p.high))};
}

// low + high * f, for any two words. Four instructions.
template <bool Exact>
DEVICE_FN uint64_t join_wide(uint64_t low, uint64_t high) {
    if constexpr (Exact)
        return reduce<true>({low, lo(high), hi(high)});
    uint64_t column = add3(pair(hi(low), hi(high)), lo(high), hi(high));
    return pair(lo(low), lo(column) + hi(column)) - pair(hi(column), hi(high));
}

// For halves below 2^60 that is exact: a second column that has carried is too small to wrap.
DEVICE_FN uint64_t join_small(Halves x) {
    return join_wide<false>(x.low, x.high);
}

// A join in three, for halves so small that the second column seldom carries.
template <bool Exact>
DEVICE_FN uint64_t join(Halves x) {
    if constexpr (Exact)
        return join_wide<true>(x.low, x.high);
    return pair(lo(x.low), hi(x.low) + lo(x.high) + hi(x.high)) - hi(x.high);
}

template <bool Exact>
DEVICE_FN uint64_t cube(uint64_t x) {
    return reduce<Exact>(product(reduce<Exact>(square(x)), x));
}

// x^7 + c. As x (x^3)^2 it keeps fewer words alive than as x^3 x^4.
template <bool Exact>
DEVICE_FN Product pow7(uint64_t x, uint64_t c) {
    return product(reduce<Exact>(square(cube<Exact>(x))), x, c);
}

// x^7 + b x + c, at the same cost.
template <bool Exact>
DEVICE_FN Product pow7(uint64_t x, uint64_t b, uint64_t c) {
    return product(reduce<Exact>(square(cube<Exact>(x), b)), x, c);
}

// K * x + c, for halves below 16 f. It is lo(x) * K + hi(x) * (K f mod p), which has 97 bits where
// the plain product has 128, and K settles at compile time which of its carries can occur.
template <bool Exact, uint64_t K>
DEVICE_FN uint64_t scale(uint64_t x, Halves c) {
    constexpr uint64_t KF = uint64_t((gl_wide(K) << 32) % GL_P);
    constexpr uint64_t ROOM = GL_EPSILON - 16;
    constexpr uint32_t K0 = uint32_t(K), K1 = K >> 32, KF0 = uint32_t(KF), KF1 = KF >> 32;
    static_assert(K0 <= ROOM && K1 <= ROOM, "the addend would overflow");
    constexpr bool LOW_CARRIES = uint64_t(K0) + KF0 > ROOM,
                   HIGH_CARRIES = uint64_t(K1) + KF1 > ROOM;

    uint64_t low = wide(lo(x), K0) + c.low, high = wide(lo(x), K1) + c.high;
    uint32_t w3 = 0;
    high = HIGH_CARRIES ? wide_add(hi(x), KF1, high, w3) : high + wide(hi(x), KF1);
    uint32_t w2 = Exact ? 0 : hi(high); // The mining form lets w2 wrap, once in 2^32.
    low = LOW_CARRIES ? wide_add(hi(x), KF0, low, w2) : low + wide(hi(x), KF0);
    if constexpr (Exact)
        return reduce<true>({low, lo(high), pair(hi(high), w3) + w2});

    if constexpr (!HIGH_CARRIES)
        return join_wide<false>(low, pair(lo(high), w2));
    uint64_t column = add3(pair(hi(low), w2), lo(high), w2);
    return sub3(pair(lo(low), lo(column) + hi(column)), pair(hi(column), w2), w3);
}

DEVICE_FN uint64_t canonical(uint64_t x) {
    return x >= GL_P ? x - GL_P : x;
}

} // namespace gl
