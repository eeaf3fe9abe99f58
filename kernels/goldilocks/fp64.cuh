// A Goldilocks square with no wide multiplication, which is wrong about once in 2^20.
//
// As f^2 = f - 1, the square of a + b f is U + V f, with U = a^2 - b^2 and V = b (2 a + b). Taking
// multiples of p from that leaves the words U - k and V + j + k, where, for e = 2^-32,
//
//     j = floor(e (U - e V))    k = floor(e (1 + e) (V + e U))
//
// The words are needed only modulo 2^32, which 32-bit multiplications give. Doubles give j and k
// with 20 bits to spare, each as a product of two linear forms.
#pragma once

#include "kernels/device.cuh"

namespace gl::fp64 {

// An element's two words, each widened to be a subnormal double.
struct Words {
    uint64_t a, b;
};

DEVICE_FN Words spread(uint64_t x) {
    return {lo(x), hi(x)};
}

DEVICE_FN uint64_t gather(Words x) {
    return pair(lo(x.a), lo(x.b));
}

// The forms are in units of 2^-74, so a sum with ROUNDER has a last place of 2^32 products.
constexpr double E = 0x1p-32, SCALE = 0x1p1000, ROUNDER = 0x1.8p-64;

// Weights that fit no immediate operand. As literals they would be loaded again and again.
HIDDEN double K2_WEIGHT = (2 + 1.5 * E) * SCALE, J1_WEIGHT = (1 + E / 2) * SCALE,
              J2_WEIGHT = -2 - E;

// Seven FP64 instructions and four others.
DEVICE_FN Words square(Words x) {
    double subnormal_a = same_bits<double>(x.a), scaled_b = same_bits<double>(x.b) * SCALE;
    double k1 = fma(subnormal_a, E / 2 * SCALE, scaled_b),
           k2 = fma(subnormal_a, K2_WEIGHT, scaled_b);
    double j1 = fma(subnormal_a, J1_WEIGHT, scaled_b), j2 = fma(k1, J2_WEIGHT, j1);
    double k = fma_down(k1, k2, ROUNDER), j_plus_k = fma_down(j1, j2, k);
    uint32_t a = lo(x.a), b = lo(x.b);
    uint32_t low = a * a - lone_mad(b, b, lo(same_bits<uint64_t>(k)));
    uint32_t high = b * (2 * a + b) + lo(same_bits<uint64_t>(j_plus_k));
    return {pair(low, hi(x.a)), pair(high, hi(x.b))}; // The zeros stay in their registers.
}

} // namespace gl::fp64
