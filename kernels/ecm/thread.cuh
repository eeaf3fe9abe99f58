// One thread's part in a launch.
#pragma once

#include "kernels/ecm/gpu.h"
#include "kernels/ecm/ladder.cuh"

namespace ecm {

// A lane with no curve of its own runs the ladder anyway, as the warp's matrix products need it.
template <int N>
DEVICE_FN void run_lane(const ecm_launch &launch, ecm_warp warp, Row<N> *rows, int lane) {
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

} // namespace ecm
