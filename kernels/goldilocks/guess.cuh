// The quickest Goldilocks products, for results that are checked afterwards. On random words, those
// in integers are wrong about once in 2^27, and the square in doubles once in 2^20.
#pragma once

#include "kernels/goldilocks/field.cuh"

namespace gl::guess {

// reduce<false>() in four instructions. It uses a complement, which is free, in place of a
// negation, which is not. That leaves the result f too large, so each caller first takes f off, at
// no cost.
DEVICE_FN uint64_t reduce_plus_f(Product p) {
    uint64_t column = add3(pair(hi(p.low), hi(p.high)), p.middle, lo(p.high));
    return sub3(pair(lo(p.low), lo(column)), p.high, pair(hi(column), complement(hi(column))));
}

// The high half gets f - 1 more, and (f - 1) f^2 is -f.
DEVICE_FN uint64_t mul(uint64_t a, uint64_t b) {
    uint32_t carry = 1;
    uint64_t cross = wide_add(hi(a), lo(b), wide(lo(a), hi(b)), carry);
    return reduce_plus_f(
        {wide(lo(a), lo(b)), lo(cross), wide(hi(a), hi(b)) + pair(hi(cross) - 1, carry)});
}

HIDDEN uint32_t TWO = 2; // So that doubling goes to the multiplier, and not to the busy ALU pipe.

// The middle word gets 1 less.
DEVICE_FN uint64_t square(uint64_t a) {
    uint64_t cross = wide(lo(a), hi(a));
    return reduce_plus_f({wide(lo(a), lo(a)), lone_mad(lo(cross), TWO, UINT32_MAX),
                          wide(hi(a), hi(a)) + (cross >> 31)});
}

// The element a + b f, with each word widened to be a subnormal double.
struct Spread {
    uint64_t a, b;
};

DEVICE_FN Spread spread(uint64_t x) {
    return {lo(x), hi(x)};
}

DEVICE_FN uint64_t gather(Spread x) {
    return pair(lo(x.a), lo(x.b));
}

// The factors below are in units of 2^-74, so a sum with ROUNDER ends at 2^32 times their
// product's.
constexpr double E = 0x1p-32, SCALE = 0x1p1000, ROUNDER = 0x1.8p-64;

// These fit no immediate operand. As literals they would be loaded again and again.
HIDDEN double K2_WEIGHT = (2 + 1.5 * E) * SCALE, J1_WEIGHT = (1 + E / 2) * SCALE,
              J2_WEIGHT = -2 - E;

// A square with no IMAD.WIDE, in seven FP64 instructions and four others. As f^2 = f - 1, it is
// U + V f, for U = a^2 - b^2 and V = b (2 a + b). Less a multiple of p, its words are U - k and
// V + j + k:
//
//     j = floor(E (U - E V))    k = floor(E (1 + E) (V + E U))
//
// The words are needed only modulo 2^32, which plain multiplications give. Doubles give j and k,
// each from two linear factors, with 20 bits to spare.
DEVICE_FN Spread square(Spread x) {
    double tiny_a = same_bits<double>(x.a), scaled_b = same_bits<double>(x.b) * SCALE;
    double k1 = fma(tiny_a, E / 2 * SCALE, scaled_b), k2 = fma(tiny_a, K2_WEIGHT, scaled_b);
    double j1 = fma(tiny_a, J1_WEIGHT, scaled_b), j2 = fma(k1, J2_WEIGHT, j1);
    double k = fma_down(k1, k2, ROUNDER), j_plus_k = fma_down(j1, j2, k);
    uint32_t a = lo(x.a), b = lo(x.b);
    uint32_t low = a * a - lone_mad(b, b, lo(same_bits<uint64_t>(k)));
    uint32_t high = b * (2 * a + b) + lo(same_bits<uint64_t>(j_plus_k));
    return {pair(low, hi(x.a)), pair(high, hi(x.b))}; // Most zeros then stay in their registers.
}

} // namespace gl::guess
