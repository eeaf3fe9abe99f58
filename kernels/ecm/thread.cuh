// One thread's part in a launch.
#pragma once

#include "kernels/ecm/gpu.h"
#include "kernels/ecm/ladder.cuh"
#include "kernels/ecm/table.cuh"

namespace ecm {

// A lane with no curve of its own runs the ladder anyway, as the warp's matrix products need it.
template <int N>
DEVICE_FN void run_stage1(const ecm_launch &launch, ecm_warp warp, Row<N> *rows, int lane) {
    auto stored = [&](int which) -> Point<N> & {
        return reinterpret_cast<Point<N> *>(
            launch.points[which])[warp.first_curve + uint32_t(lane)];
    };
    bool has_curve = uint32_t(lane) < warp.curves;
    Point<N> points[2] = {{{1}, {0}}, {{2}, {1}}};
    if (has_curve && !launch.first)
        points[0] = stored(0), points[1] = stored(1);
    Ring<N> ring = {reinterpret_cast<const Modulus<N> *>(launch.moduli)[warp.modulus], rows, lane};
    climb(ring, warp.first_sigma + uint32_t(lane), points, launch.piece, launch.low, launch.high);
    if (has_curve)
        stored(0) = points[0], stored(1) = points[1];
}

// `table` is the warp's. A lane with no curve of its own works on zeros.
template <int N>
DEVICE_FN void run_stage2(const ecm_launch &launch, ecm_warp warp, Slot<N> *table, Row<N> *rows,
                          int lane) {
    bool has_curve = uint32_t(lane) < warp.curves;
    auto ladder = [&](uint32_t number) {
        auto *numbers = reinterpret_cast<Words<N> *>(launch.points[number / 2]);
        return has_curve ? &numbers[2 * (warp.first_curve + uint32_t(lane)) + number % 2] : nullptr;
    };
    Ring<N> ring = {reinterpret_cast<const Modulus<N> *>(launch.moduli)[warp.modulus], rows, lane};
    Words<N> r = has_curve ? *ladder(ECM_REGISTER) : Words<N>{};
    ROLLED
    for (uint32_t i = 0; i < launch.slice.count; i++)
        r = execute(ring, warp.first_sigma + uint32_t(lane), table, ladder,
                    launch.slice.instructions[i], r);
    if (has_curve)
        *ladder(ECM_REGISTER) = r;
}

} // namespace ecm
