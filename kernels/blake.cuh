// The mix of BLAKE-512 and BLAKE2b on a GPU. docs/internals/kernels.md walks through it.
//
// Written plainly, a mix is 20 instructions for the ALU pipe and 2 for the multiplier's. The two
// pipes run side by side, so it pays to spend two multiplications to save one shift.
#pragma once

#include "kernels/blake.h"
#include "kernels/device.cuh"

namespace blake {

using Words = uint64_t[BLAKE_WORDS];

// How a rotation is done. Each way moves more off the ALU pipe than the last, in longer code.
enum class Turns {
    SHIFTS, // Two funnel shifts.
    DOTS,   // By 16 or 24 bits, two multiplications and two dot products.
    FLOATS, // And by 25 bits, one of the two words by way of a float.
};

// Given a plain power of two, the compiler would shift after all.
HIDDEN uint32_t two_to_the_7 = 1 << 7, two_to_the_8 = 1 << 8, two_to_the_16 = 1 << 16;

// Which message word a half takes.
DEVICE_FN int sigma(int round, int half) {
    constexpr uint8_t SIGMA[][BLAKE_HALVES] = {BLAKE_SIGMA};
    return SIGMA[round % 10][half];
}

// As funnel(). The parts of the two words do not overlap, so a sum joins them.
template <Turns How>
DEVICE_FN uint32_t join(uint32_t low, uint32_t high, int bits) {
    if (How >= Turns::DOTS && (bits == 16 || bits == 24))
        return top_plus(low, bits, high * (bits == 16 ? two_to_the_16 : two_to_the_8));
    if (How == Turns::FLOATS && bits == 25)
        return high * two_to_the_7 + halve_as_float(top_plus(low, 24, 0));
    return funnel(low, high, bits);
}

// x ^ y, rotated right.
template <Turns How>
DEVICE_FN uint64_t xor_turn(uint64_t x, uint64_t y, int bits) {
    x = How == Turns::SHIFTS ? x ^ y : pair(lone_xor(lo(x), lo(y)), lone_xor(hi(x), hi(y)));
    if (bits >= 32)
        x = pair(hi(x), lo(x));
    // With both words as floats, a scheduler would run out of turns to issue them.
    constexpr Turns HIGH = How == Turns::FLOATS ? Turns::DOTS : How;
    return pair(join<How>(lo(x), hi(x), bits % 32), join<HIGH>(hi(x), lo(x), bits % 32));
}

template <Turns How>
DEVICE_FN void mix_half(Words &v, int half, uint64_t addend, int b_turn) {
    constexpr uint8_t QUADS[][4] = {BLAKE_QUADS};
    const uint8_t *quad = QUADS[half / 2];
    uint64_t &a = v[quad[0]], &b = v[quad[1]], &c = v[quad[2]], &d = v[quad[3]];
    a = add3(a, b, addend);
    d = xor_turn<How>(d, a, half % 2 ? 16 : 32);
    c += d;
    b = xor_turn<How>(b, c, b_turn);
}

} // namespace blake
