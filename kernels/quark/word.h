// What the primitives are written in, so that one source is both portable C and device code.
#pragma once

#include <stdint.h>

// Every stage after the first takes this many little-endian words, and leaves its digest in them.
enum { QUARK_WORDS = 8 };

#define QUARK_PRAGMA(text) _Pragma(#text)

#ifdef __CUDACC__
#include "kernels/device.cuh"

#define QUARK_FN DEVICE_FN
#define QUARK_TABLE static __constant__ const
#define QUARK_UNROLLED_BY(count) QUARK_PRAGMA(unroll count)

QUARK_FN uint64_t rol64(uint64_t x, int bits) {
    uint32_t low = bits & 32 ? hi(x) : lo(x), high = bits & 32 ? lo(x) : hi(x);
    return pair(__funnelshift_l(high, low, bits), __funnelshift_l(low, high, bits));
}

#else

#define QUARK_FN static inline __attribute__((always_inline))
#define QUARK_TABLE static const
#define QUARK_UNROLLED_BY(count) QUARK_PRAGMA(GCC unroll count)

QUARK_FN uint64_t rol64(uint64_t x, int bits) {
    return x << bits | x >> (-bits & 63);
}

#endif

// Indices and tables fold to constants only in a loop that is unrolled whole.
#define QUARK_UNROLLED QUARK_UNROLLED_BY(32)
#define QUARK_ROLLED QUARK_UNROLLED_BY(1)
