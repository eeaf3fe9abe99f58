// The bulk of Montgomery's reduction, as a matrix product. To divide a residue by 2^w is to
// add up its bytes, each times a constant; and a warp's curves share the constants.
#pragma once

#include "kernels/ecm/matrix.cuh"

namespace ecm {

// As modulus.h describes it.
template <int N>
struct Modulus {
    static constexpr int STEPS = (N + 7) / 8; // Of 32 rows each.

    Words<N> m;
    uint32_t inverse, roomy;
    Words<4> matrix[N / QUAD][STEPS][LANES];
};

// A lane's shared memory. Its length is 4 modulo 8, so that a warp's accesses meet in no bank.
template <int N>
union Row {
    static constexpr bool STASHES = N >= 32; // Whether Karatsuba's operands wait here.
    static constexpr int STRIDE = (STASHES ? 2 * N : N + QUAD) | 4;

    Words<N> numbers[STASHES ? 2 : 1];
    Words<N + QUAD> quarters; // Word j of quarter q is at 4 j + q. Each has one to overflow into.
    uint32_t words[STRIDE];
};

// A lane's column sums for one word: of its low and its high 16 bits, for each 16 rows.
struct WordSums {
    Sums low[2], high[2];
};

template <int N>
DEVICE_FN WordSums sum_columns(const Modulus<N> &modulus, const RowTile (*tiles)[2], int word,
                               int lane) {
    WordSums sums = {};
    UNROLLED
    for (int step = 0; step < Modulus<N>::STEPS; step++) {
        ColumnTiles columns = load_columns(modulus.matrix[word][step], lane);
        UNROLLED
        for (int half = 0; half < 2; half++) {
            add_matrix_product(sums.low[half], tiles[step][half], columns, 0, lane);
            add_matrix_product(sums.high[half], tiles[step][half], columns, 1, lane);
        }
    }
    return sums;
}

// Turns the sums of a lane's row `i` into words, and returns what carries out, which is below 2^16.
// A sum is at most 256 * 255^2, which just lets two of them and such a carry fit in a word.
template <int Count>
DEVICE_FN uint32_t join_sums(const WordSums (&sums)[Count], int i, uint32_t carry,
                             Words<4> (&words)[Count]) {
    Chain chain;
    uint32_t below = 0;
    UNROLLED
    for (int j = 0; j < Count; j++) {
        const Sums &low = sums[j].low[i / 2], &high = sums[j].high[i / 2];
        uint32_t lower = low[i % 2 * 2] + (low[i % 2 * 2 + 1] << 8) + (j ? 0 : carry);
        uint32_t upper = high[i % 2 * 2] + (high[i % 2 * 2 + 1] << 8);
        words[j][i] = chain.add(lower, funnel(below, upper, 16));
        below = upper;
    }
    return chain.add(below >> 16, 0);
}

// A lane's share of the warp's work: one quarter of each of four rows, a few words at a time.
template <int N>
DEVICE_FN void fold_quarters(const Modulus<N> &modulus, const RowTile (*tiles)[2], Row<N> *rows,
                             int lane) {
    constexpr int COUNT = N % 16 == 0 && N < 64 ? 4 : N % 12 == 0 ? 3 : 2; // As registers allow.
    Words<4> carries = {};
    ROLLED
    for (int first = 0; first < N / QUAD; first += COUNT) {
        WordSums sums[COUNT];
        Words<4> words[COUNT];
        UNROLLED
        for (int j = 0; j < COUNT; j++)
            sums[j] = sum_columns(modulus, tiles, first + j, lane);
        UNROLLED
        for (int i = 0; i < 4; i++)
            carries[i] = join_sums(sums, i, carries[i], words);
        UNROLLED
        for (int j = 0; j < COUNT; j++)
            store_column(rows->words + QUAD * (first + j), Row<N>::STRIDE, lane, words[j]);
    }
    store_column(rows->words + N, Row<N>::STRIDE, lane, carries);
}

// body + overflows + top 2^w
template <int N>
struct Folded {
    Words<N> body;
    Words<N> overflows; // Of the first three quarters. Its other words are 0.
    uint32_t top;
};

// x / 2^w modulo the number that is being factored, and below 2^16 times that number. The whole
// warp must call it together.
template <int N>
DEVICE_FN Folded<N> fold(const Modulus<N> &modulus, const Words<N> &x, Row<N> *rows, int lane) {
    rows[lane].numbers[0] = x;
    sync_warp();
    RowTile tiles[Modulus<N>::STEPS][2];
    UNROLLED
    for (int i = 0; i < 2 * Modulus<N>::STEPS; i++)
        tiles[i / 2][i % 2] = load_rows(rows[i % 2 * 16].words + i / 2 * 8, Row<N>::STRIDE, lane);
    sync_warp();
    as_warp(lane, [&](int each) { fold_quarters(modulus, tiles, rows, each); });
    sync_warp();

    constexpr int Q = N / QUAD;
    Words<N + QUAD> quarters = rows[lane].quarters;
    Folded<N> folded;
    UNROLLED
    for (int i = 0; i < N; i++) {
        folded.body[i] = quarters[i % Q * QUAD + i / Q];
        folded.overflows[i] = i % Q || i == 0 ? 0 : quarters[N + i / Q - 1];
    }
    folded.top = quarters[N + QUAD - 1];
    return folded;
}

} // namespace ecm
