// Numbers of N 32-bit words, lowest first, and the chains of carries that add them.
#pragma once

#include "kernels/device.cuh"

namespace ecm {

template <int N>
struct alignas(N % 4 ? 8 : 16) Words {
    uint32_t word[N];

    DEVICE_FN uint32_t &operator[](int i) {
        return word[i];
    }
    DEVICE_FN const uint32_t &operator[](int i) const {
        return word[i];
    }
};

// Instructions that hand a carry, or a borrow, from one to the next. A GPU has one flag for it, so
// a chain must end before another begins.
class Chain {
  public:
    DEVICE_FN uint32_t add(uint32_t a, uint32_t b);
    DEVICE_FN uint32_t subtract(uint32_t a, uint32_t b);

    // Adds a * b to two words. The pair of instructions becomes one IMAD.WIDE.
    DEVICE_FN void add_product(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b);

  private:
#ifdef __CUDACC__
    bool begun = false; // Known when compiling, as every chain is unrolled.
#else
    uint32_t carry = 0;
#endif
};

#ifdef __CUDACC__

DEVICE_FN uint32_t Chain::add(uint32_t a, uint32_t b) {
    if (begun)
        asm volatile("addc.cc.u32 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    else
        asm volatile("add.cc.u32 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    begun = true;
    return a;
}

DEVICE_FN uint32_t Chain::subtract(uint32_t a, uint32_t b) {
    if (begun)
        asm volatile("subc.cc.u32 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    else
        asm volatile("sub.cc.u32 %0, %1, %2;" : "=r"(a) : "r"(a), "r"(b));
    begun = true;
    return a;
}

DEVICE_FN void Chain::add_product(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b) {
    if (begun)
        asm volatile("madc.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+&r"(low), "+r"(high)
                     : "r"(a), "r"(b));
    else
        asm volatile("mad.lo.cc.u32 %0, %2, %3, %0; madc.hi.cc.u32 %1, %2, %3, %1;"
                     : "+&r"(low), "+r"(high)
                     : "r"(a), "r"(b));
    begun = true;
}

#else

inline uint32_t Chain::add(uint32_t a, uint32_t b) {
    uint64_t sum = uint64_t(a) + b + carry;
    carry = hi(sum);
    return lo(sum);
}

inline uint32_t Chain::subtract(uint32_t a, uint32_t b) {
    uint64_t rest = uint64_t(a) - b - carry;
    carry = hi(rest) & 1;
    return lo(rest);
}

inline void Chain::add_product(uint32_t &low, uint32_t &high, uint32_t a, uint32_t b) {
    low = add(low, lo(wide(a, b)));
    high = add(high, hi(wide(a, b)));
}

#endif

// These take numbers by value, so that one in memory is loaded 16 bytes at a time.

// Words From to From + Count - 1.
template <int From, int Count, int N>
DEVICE_FN Words<Count> part(Words<N> x) {
    Words<Count> result;
    UNROLLED
    for (int i = 0; i < Count; i++)
        result[i] = x[From + i];
    return result;
}

template <int N>
DEVICE_FN Words<N / 2> low_half(const Words<N> &x) {
    return part<0, N / 2>(x);
}

template <int N>
DEVICE_FN Words<N / 2> high_half(const Words<N> &x) {
    return part<N / 2, N / 2>(x);
}

template <int N>
DEVICE_FN Words<2 * N> join(const Words<N> &low, const Words<N> &high) {
    Words<2 * N> result;
    UNROLLED
    for (int i = 0; i < N; i++)
        result[i] = low[i], result[N + i] = high[i];
    return result;
}

// Adds b to the words of a from At on. Returns `top` plus the carry.
template <int At = 0, int N, int M>
DEVICE_FN uint32_t add_to(Words<N> &a, Words<M> b, uint32_t top = 0) {
    Chain chain;
    UNROLLED
    for (int i = 0; i < M; i++)
        a[At + i] = chain.add(a[At + i], b[i]);
    return chain.add(top, 0);
}

// Returns `top` less the borrow.
template <int N>
DEVICE_FN uint32_t subtract_from(Words<N> &a, Words<N> b, uint32_t top = 0) {
    Chain chain;
    UNROLLED
    for (int i = 0; i < N; i++)
        a[i] = chain.subtract(a[i], b[i]);
    return chain.subtract(top, 0);
}

} // namespace ecm
