// JH-512's round in three-input gates. It is a third of Quark's arithmetic.
#pragma once

#include "kernels/device.cuh"
#include "kernels/quark/jh_rounds.h"

// Bit 4 a + 2 b + c of Table, for each bit of a, b and c.
template <unsigned Table>
DEVICE_FN uint32_t lop3(uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result = 0;
#ifdef __CUDACC__
    asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(a), "r"(b), "r"(c), "n"(Table));
#else
    for (unsigned row = 0; row < 8; row++)
        if (Table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
#endif
    return result;
}

template <unsigned Table>
DEVICE_FN uint64_t lop3(uint64_t a, uint64_t b, uint64_t c) {
    return pair(lop3<Table>(lo(a), lo(b), lo(c)), lop3<Table>(hi(a), hi(b), hi(c)));
}

// The specification's steps take 28 gates. This circuit, which a random search found by rewiring
// those, takes 26.
QUARK_FN void jh_mix(uint64_t *x, uint64_t even_constant, uint64_t odd_constant) {
    uint64_t g0 = lop3<0x43>(x[12], x[8], x[0]);
    uint64_t g1 = lop3<0xd3>(x[8], x[4], x[0]);
    uint64_t g2 = lop3<0x59>(g0, g1, x[0]);
    uint64_t g3 = lop3<0xb4>(g2, even_constant, x[8]);
    uint64_t g4 = lop3<0x83>(g3, g1, x[12]);
    uint64_t g5 = lop3<0x69>(g4, g0, even_constant);
    uint64_t g6 = lop3<0x65>(odd_constant, x[10], x[2]);
    uint64_t g7 = lop3<0x39>(g6, odd_constant, x[6]);
    uint64_t g8 = lop3<0xb4>(x[14], x[10], x[6]);
    uint64_t g9 = lop3<0xd2>(g6, x[14], x[10]);
    uint64_t g10 = lop3<0x59>(g9, x[10], x[6]);
    uint64_t g11 = lop3<0x6a>(g8, g10, g9);
    uint64_t g12 = lop3<0x59>(g7, g11, g10);
    uint64_t g13 = lop3<0xc1>(g3, g0, x[4]);
    uint64_t g14 = lop3<0x96>(g5, g12, g13);
    uint64_t g15 = lop3<0x59>(g9, g8, x[10]);
    uint64_t g16 = lop3<0x69>(g15, g13, g7);
    uint64_t g17 = lop3<0xb4>(g16, g1, x[4]);
    uint64_t g18 = lop3<0x78>(g17, g3, even_constant);
    uint64_t g19 = lop3<0x2d>(g18, x[12], x[8]);
    uint64_t g20 = lop3<0xa9>(g15, g10, g8);
    uint64_t g21 = lop3<0xc3>(g20, g3, x[0]);
    uint64_t g22 = lop3<0x96>(g19, g16, g11);
    uint64_t g23 = lop3<0x69>(g22, g13, g3);
    uint64_t g24 = lop3<0x69>(g21, g23, g5);
    uint64_t g25 = lop3<0x69>(g21, g20, g14);
    x[0] = g14;
    x[4] = g19;
    x[8] = g24;
    x[12] = g23;
    x[2] = g22;
    x[6] = g25;
    x[10] = g16;
    x[14] = g21;
}

// No group leaves its 32-bit half, so plain shifts serve, and the left one is a multiplication.
DEVICE_FN uint32_t jh_exchange_within(uint32_t x, int bits) {
    constexpr unsigned SELECT = 0xca; // a ? b : c
#ifdef __CUDACC__
    if (bits >= 8)
        return __byte_perm(x, 0, bits == 8 ? 0x2301 : 0x1032);
#endif
    return lop3<SELECT>(UINT32_MAX / ((1U << bits) + 1), x >> bits, x << bits);
}

QUARK_FN uint64_t jh_exchange(uint64_t x, int bits) {
    return bits == 32 ? pair(hi(x), lo(x))
                      : pair(jh_exchange_within(lo(x), bits), jh_exchange_within(hi(x), bits));
}
