// Stage 2's instructions, for one curve.
#pragma once

#include "kernels/ecm/program.h"
#include "kernels/ecm/ring.cuh"

namespace ecm {

// One slot of a warp's tables. The lanes' numbers are interleaved 16 bytes at a time, so that the
// warp reads whole lines of the cache.
template <int N>
struct Slot {
    Words<4> quads[N / 4][LANES];

    DEVICE_FN Words<N> load(int lane) const {
        Words<N> number;
        UNROLLED
        for (int i = 0; i < N / 4; i++) {
            Words<4> quad = quads[i][lane];
            UNROLLED
            for (int j = 0; j < 4; j++)
                number[4 * i + j] = quad[j];
        }
        return number;
    }

    DEVICE_FN void store(int lane, const Words<N> &number) {
        UNROLLED
        for (int i = 0; i < N / 4; i++)
            quads[i][lane] = {
                {number[4 * i], number[4 * i + 1], number[4 * i + 2], number[4 * i + 3]}};
    }
};

// Returns the new r. `ladder(a)` points to the ladder's number a, or is null in a lane with no
// curve. The whole warp must call it together.
template <int N, class Ladder>
DEVICE_FN Words<N> execute(const Ring<N> &ring, uint32_t sigma, Slot<N> *table, Ladder ladder,
                           ecm_instruction instruction, const Words<N> &r) {
    auto operand = [&](uint32_t slot) { return table[slot].load(ring.lane); };
    if (instruction.operation == ECM_MULTIPLY) {
        Words<N> difference = ring.subtract(operand(instruction.a), operand(instruction.b));
        return ring.reduce(ring.whole_product(r, difference));
    }
    switch (instruction.operation) {
    case ECM_LOAD:
        return operand(instruction.a);
    case ECM_STORE:
        table[instruction.a].store(ring.lane, r);
        return r;
    case ECM_ADD:
        return ring.settle(ring.add(r, operand(instruction.a)));
    case ECM_SUBTRACT:
        return ring.subtract(r, operand(instruction.a));
    case ECM_SCALE:
        return ring.settle(ring.scale(r, sigma));
    case ECM_IMPORT:
        return ladder(instruction.a) ? ring.settle(*ladder(instruction.a)) : Words<N>{};
    default:
        if (ladder(instruction.a))
            *ladder(instruction.a) = r;
        return r;
    }
}

} // namespace ecm
