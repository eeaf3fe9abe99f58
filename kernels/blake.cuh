// The mix of BLAKE-512 and BLAKE2b on a GPU.
#pragma once

#include "kernels/blake.h"
#include "kernels/device.cuh"

namespace blake {

using Words = uint64_t[BLAKE_WORDS];

// Which message word a half takes.
DEVICE_FN int sigma(int round, int half) {
    constexpr uint8_t SIGMA[][BLAKE_HALVES] = {BLAKE_SIGMA};
    return SIGMA[round % 10][half];
}

DEVICE_FN uint64_t turn(uint64_t x, int bits) {
    if (bits >= 32)
        x = pair(hi(x), lo(x));
    return pair(funnel(lo(x), hi(x), bits % 32), funnel(hi(x), lo(x), bits % 32));
}

DEVICE_FN void mix_half(Words &v, int half, uint64_t addend, int b_turn) {
    constexpr uint8_t QUADS[][4] = {BLAKE_QUADS};
    const uint8_t *quad = QUADS[half / 2];
    uint64_t &a = v[quad[0]], &b = v[quad[1]], &c = v[quad[2]], &d = v[quad[3]];
    a = add3(a, b, addend);
    d = turn(d ^ a, half % 2 ? 16 : 32);
    c += d;
    b = turn(b ^ c, b_turn);
}

} // namespace blake
