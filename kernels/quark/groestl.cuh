// Grøstl-512 by look-ups in shared memory.
#pragma once

#include "kernels/device.cuh"
#include "kernels/quark/groestl.h"

namespace quark {

// Shared memory serves 64-bit words to half a warp at a time. With a copy of every entry for each
// of those lanes, a lane stays in its own two banks and no look-up conflicts.
constexpr unsigned COPIES = 16;

// The tables of the first `Rows` rows, which is 1, 2 or 4. Rows 4 to 7 are those of 0 to 3 with
// their halves exchanged, which costs nothing. Any other missing row costs a rotation.
template <int Rows>
struct GroestlTables {
    uint64_t entries[Rows][GROESTL_ENTRIES][COPIES];

    DEVICE_FN void fill(const uint64_t *table, unsigned thread, unsigned threads) {
        for (unsigned i = thread; i < GROESTL_ENTRIES * COPIES; i += threads) {
            UNROLLED
            for (int row = 0; row < Rows; row++)
                entries[row][i / COPIES][i % COPIES] = rol64(table[i / COPIES], 8 * row);
        }
    }

    // The entry for byte `place` of `word`. A dot product of bytes picks that byte, scales it and
    // adds the copy's address in one instruction, on the multiplier's otherwise idle pipe.
    DEVICE_FN uint64_t at(int row, uint32_t word, int place, unsigned copy) const {
#ifdef __CUDACC__
        uint32_t address = __dp4a(word, uint32_t(sizeof entries[0][0]) << 8 * place,
                                  uint32_t(__cvta_generic_to_shared(&entries[0][0][copy])));
        const auto *entry = static_cast<const uint64_t *>(__cvta_shared_to_generic(address));
        return entry[row * GROESTL_ENTRIES * COPIES];
#else
        return entries[row][word >> 8 * place & 0xff][copy];
#endif
    }
};

template <int Rows>
struct Groestl {
    using Columns = uint64_t[GROESTL_COLUMNS];

    const GroestlTables<Rows> &tables;
    unsigned lane;

    // What a row of a column adds to its new column, but for a turn by row % 4 - row % Rows bytes.
    DEVICE_FN uint64_t look_up(uint64_t column, int row) const {
        uint32_t word = row < 4 ? lo(column) : hi(column);
        return rol64(tables.at(row % Rows, word, row % 4, lane % COPIES), row < 4 ? 0 : 32);
    }

    // Column c after the substitution, the shift and the mix, plus `addend`. The missing turns are
    // made by Horner's rule.
    DEVICE_FN uint64_t mix(bool is_q, const Columns &x, int c, uint64_t addend) const {
        uint64_t sum = 0;
        UNROLLED
        for (int row = 3; row >= 0; row--) {
            uint64_t low = look_up(x[groestl_source(is_q, row, c)], row);
            uint64_t high = look_up(x[groestl_source(is_q, row + 4, c)], row + 4);
            if (row == 3)
                sum = Rows == 4 ? xor3(low, high, addend) : low ^ high;
            else
                sum = xor3(row % Rows == Rows - 1 ? rol64(sum, 8 * Rows) : sum, low, high);
        }
        return Rows == 4 ? sum : sum ^ addend;
    }

    static DEVICE_FN uint64_t constant(bool is_q, uint32_t round, int c) {
        return is_q ? pair(~0U, ~((16 * uint32_t(c) ^ round) << 24))
                    : pair(16 * uint32_t(c) ^ round, 0);
    }

    // Each round adds the constant of the next, which fills a spare input of an xor3. So one
    // constant too many is added, and taken off again.
    DEVICE_FN void permute(bool is_q, Columns &x) const {
        UNROLLED
        for (int c = 0; c < GROESTL_COLUMNS; c++)
            x[c] ^= constant(is_q, 0, c);
        ROLLED
        for (uint32_t round = 1; round <= GROESTL_ROUNDS; round++) {
            Columns next;
            UNROLLED
            for (int c = 0; c < GROESTL_COLUMNS; c++)
                next[c] = mix(is_q, x, c, constant(is_q, round, c));
            UNROLLED
            for (int c = 0; c < GROESTL_COLUMNS; c++)
                x[c] = next[c];
        }
        UNROLLED
        for (int c = 0; c < GROESTL_COLUMNS; c++)
            x[c] ^= constant(is_q, GROESTL_ROUNDS, c);
    }

    // Both uses of P have the form h ^= P(x), so they share their code.
    DEVICE_FN void hash(uint64_t words[QUARK_WORDS]) const {
        Columns h, x;
        UNROLLED
        for (int c = 0; c < GROESTL_COLUMNS; c++)
            h[c] = x[c] = groestl_padded(words, c);
        permute(true, h);
        h[GROESTL_COLUMNS - 1] ^= GROESTL_IV;
        x[GROESTL_COLUMNS - 1] ^= GROESTL_IV;
        ROLLED
        for (int pass = 0; pass < 2; pass++) {
            permute(false, x);
            UNROLLED
            for (int c = 0; c < GROESTL_COLUMNS; c++)
                x[c] = h[c] ^= x[c];
        }
        UNROLLED
        for (int i = 0; i < QUARK_WORDS; i++)
            words[i] = h[QUARK_WORDS + i];
    }
};

} // namespace quark
