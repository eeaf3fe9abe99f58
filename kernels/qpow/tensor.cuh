// Both tensor-core kernels, as one nonce's thread sees them. matrices.h gives the scheme.
// A `Row` holds the nonce's six steps, and has:
//
//     put(step, four), get(step)
//     multiply<Exact>(tiles, addends, steps, into)   a product, which all threads call together
//     tiles(), opening()                             where the tensor cores find the tiles
//     UNROLL                                         how far to unroll loops over products
#pragma once

#include "kernels/qpow/matrices.h"
#include "kernels/qpow/rounds.cuh"

namespace qpow {

struct TensorArguments : Arguments {
    qpow_scalars scalars = qpow_get_matrices()->scalars;
    qpow_opening opening = {};
    bool has_opening;

    explicit TensorArguments(const launch *work)
        : Arguments(work), has_opening(qpow_make_opening(&plan, &opening)) {}
};

// With the powers of w in steps 3 and 4, product p of these gives lanes 4 p to 4 p + 3.
struct alignas(16) OpeningTiles {
    qpow_tile tiles[3][2];
};

// One of `threads` threads' part of the tiles. They differ from launch to launch, and the GPU makes
// them in less time than the host would take to send them.
DEVICE_FN void expand(const qpow_opening &opening, OpeningTiles &out, unsigned thread,
                      unsigned threads) {
    for (unsigned i = thread; i < WIDTH * 64; i += threads) {
        unsigned lane = i / 64, k = i % 64;
        uint64_t factor =
            gl::reduce<true>(gl::product(opening.factors[lane][k / 8], uint64_t(1) << k % 8 * 8));
        for (unsigned limb = 0; limb < 8; limb++)
            QPOW_TILE_BYTE(out.tiles[lane / 4][k / 32], k % 32, lane % 4, limb) =
                uint8_t(factor >> 8 * limb);
    }
}

struct Four {
    uint64_t at[4];
};

// An output from its eight limbs, each under 192 * 255^2, and its constant. A pair of limbs then
// fits a word with 2^16 to spare, so nothing overflows before the reduction.
template <bool Exact>
DEVICE_FN uint64_t from_limbs(const uint32_t (&limbs)[8], uint64_t addend) {
    uint32_t pairs[4];
    UNROLLED
    for (int i = 0; i < 4; i++)
        pairs[i] = limbs[2 * i] + 256 * limbs[2 * i + 1];
    uint64_t low = wide(pairs[1], 1 << 16) + pair(pairs[0], pairs[2]);
    return gl::join_wide<Exact>(low, wide(pairs[3], 1 << 16) + addend);
}

template <bool Exact>
DEVICE_FN Four run_block(Four w, const qpow_scalars &m, bool whole) {
    uint64_t x1 = gl::reduce<Exact>(gl::pow7<Exact>(w.at[0], w.at[1]));
    uint64_t x2 = gl::reduce<Exact>(gl::pow7<Exact>(x1, m.a, w.at[2]));
    if (!whole)
        return {x1, x2, x1, x2}; // Nothing reads the last two.
    uint64_t rest = gl::reduce<Exact>(gl::product(m.b, x1, w.at[3]));
    uint64_t x3 = gl::reduce<Exact>(gl::pow7<Exact>(x2, m.c, rest));
    return {x1, x2, x3, gl::reduce<Exact>(gl::pow7<Exact>(x3, 0))};
}

template <class Row, class Mixer>
struct TensorRounds : Mixer {
    const TensorArguments &args;
    Row row;

    // Six short multiplications and three products stand in for twelve S-boxes and E.
    template <bool Exact>
    DEVICE_FN int begin(uint32_t index, State &state) {
        if (!args.has_opening) {
            load_nonce<Exact>(args.plan, index, state);
            return 0;
        }
        uint32_t w = hi(last_words(args.plan, index));
        uint64_t powers[7] = {w, wide(w, w)};
        UNROLLED
        for (int k = 2; k < 7; k++)
            powers[k] =
                gl::join_wide<Exact>(wide(lo(powers[k - 1]), w), wide(hi(powers[k - 1]), w));
        row.put(3, {powers[0], powers[1], powers[2], powers[3]});
        row.put(4, {powers[4], powers[5], powers[6], 1});
        UNROLLED_BY(Row::UNROLL)
        for (int step = 0; step < 3; step++)
            row.template multiply<Exact>(row.opening().tiles[step], nullptr, 1 << 3 | 1 << 4, step);
        read_state(state, false);
        return 1;
    }

    template <bool Exact>
    DEVICE_FN void partial_rounds(SplitState x, State &state) {
        join_lanes<Exact>(x, state);
        UNROLLED
        for (int step = 0; step < 3; step++)
            row.put(step, {state[4 * step], state[4 * step + 1], state[4 * step + 2],
                           state[4 * step + 3]});
        const qpow_scalars &m = args.scalars;
        const qpow_tile *tiles = row.tiles();
        UNROLLED_BY(Row::UNROLL)
        for (int product = 0; product < QPOW_PRODUCTS; product++) {
            unsigned steps = QPOW_STEPS_READ(product);
            row.template multiply<Exact>(tiles, m.addends[product], steps, product % 3);
            tiles += count_bits(steps);
            if (product < QPOW_BLOCKS)
                row.put(3 + product % 3,
                        run_block<Exact>(row.get(product % 3), m, product < QPOW_BLOCKS - 1));
        }
        read_state(state, true);
    }

    DEVICE_FN void read_state(State &state, bool backwards) const {
        UNROLLED
        for (int i = 0; i < WIDTH; i++)
            state[backwards ? WIDTH - 1 - i : i] = row.get(i / 4).at[i % 4];
    }
};

} // namespace qpow
