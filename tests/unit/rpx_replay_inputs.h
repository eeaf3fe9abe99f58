// Inputs that reach the rare carries of RPX256's device code. A word is planted at some stage, and
// the steps before it are run backwards, in portable arithmetic.
#pragma once

#include <array>
#include <vector>

#include "kernels/goldilocks/field.h"
#include "kernels/rpx/constants.h"
#include "tests/unit/testing.h"

namespace inputs {

using Words = std::array<uint64_t, RPX_WIDTH>;
using Triple = std::array<uint64_t, 3>;

constexpr uint64_t FIRST_KEYS[][RPX_WIDTH] = {RPX_FIRST_KEYS},
                   SECOND_KEYS[][RPX_WIDTH] = {RPX_SECOND_KEYS};
constexpr uint64_t GENERATOR = 7, INVERSE_OF_7 = 0x92492491b6db6db7;
constexpr uint64_t W_EXPONENT = 0222221111111111, INVERSE_OF_W_EXPONENT = 0x15542aabbffffff9;

// A residue that a reduction reaches by wrapping, or only just does not.
inline uint64_t next_rare(uint64_t *seed) {
    uint64_t pick = next_random(seed),
             size = next_random(seed) >> (pick % 4 ? 31 : 22 + pick / 8 % 42);
    return pick & 4 ? size : gl_sub(0, size);
}

inline uint64_t divide(uint64_t a, uint64_t b) {
    return gl_mul(a, gl_inverse(b));
}

// By Tonelli and Shanks, if x is a square.
inline uint64_t square_root(uint64_t x) {
    uint64_t root = gl_pow(x, UINT64_C(1) << 31), error = gl_pow(x, GL_EPSILON);
    uint64_t unit = gl_pow(GENERATOR, GL_EPSILON);
    for (int bit = 30; bit >= 0; bit--, unit = gl_mul(unit, unit)) {
        if (gl_pow(error, UINT64_C(1) << bit) != 1) {
            root = gl_mul(root, unit);
            error = gl_mul(error, gl_mul(unit, unit));
        }
    }
    return root;
}

// A word whose first, second, third or sixth power is rare.
inline uint64_t next_root_of_rare(uint64_t *seed, unsigned power) {
    for (;;) {
        uint64_t rare = next_rare(seed), root = power % 2 ? rare : square_root(rare);
        root = power % 3 ? root : gl_pow(root, 0x38e38e38aaaaaaab); // 1 / 3, modulo (p - 1) / 3.
        if (gl_pow(root, power) == rare)
            return root;
    }
}

// A b for which a b + rest is within 2^97 of 2^128, for a of 2^63 or more and a rest from 2^127 up.
inline uint64_t next_filler(uint64_t *seed, uint64_t a, gl_wide rest) {
    return uint64_t((~rest - (gl_wide(next_random(seed)) << 33)) / a);
}

inline Triple cubic_mul(const Triple &a, const Triple &b) {
    uint64_t terms[5] = {};
    for (size_t i = 0; i < 3; i++)
        for (size_t j = 0; j < 3; j++)
            terms[i + j] = gl_add(terms[i + j], gl_mul(a[i], b[j]));
    return {gl_add(terms[0], terms[3]), gl_add(terms[1], gl_add(terms[3], terms[4])),
            gl_add(terms[2], terms[4])};
}

inline Triple cubic_seventh_root(const Triple &x) {
    Triple power = {1, 0, 0};
    // (4 p^3 - 3) / 7, from the top.
    for (uint64_t word : {0x9249249092492495, 0xb6db6db2db6db6de, 0xdb6db6d9b6db6db7}) {
        for (int bit = 63; bit >= 0; bit--) {
            power = cubic_mul(power, power);
            power = word >> bit & 1 ? cubic_mul(power, x) : power;
        }
    }
    return power;
}

inline void undo_keys(Words &x, const uint64_t *keys) {
    for (size_t i = 0; i < RPX_WIDTH; i++)
        x[i] = gl_sub(x[i], keys[i]);
}

inline void undo_mds(Words &x, const uint64_t *keys) {
    constexpr uint64_t ROW[] = {RPX_MDS_ROW};
    uint64_t equations[RPX_WIDTH][RPX_WIDTH + 1];
    undo_keys(x, keys);
    for (size_t i = 0; i < RPX_WIDTH; i++) {
        for (size_t j = 0; j < RPX_WIDTH; j++)
            equations[i][(i + j) % RPX_WIDTH] = ROW[j];
        equations[i][RPX_WIDTH] = x[i];
    }
    gl_solve(&equations[0][0], RPX_WIDTH, RPX_WIDTH + 1, RPX_WIDTH);
    for (size_t i = 0; i < RPX_WIDTH; i++)
        x[i] = equations[i][RPX_WIDTH];
}

// The places in each pair of rounds where a state may be planted. The last round has only the
// first.
enum Stage { BEFORE_SBOX, AFTER_SBOX, BEFORE_INVERSE, BEFORE_CUBIC, AFTER_CUBIC, STAGES };

// From this stage of pair k to the one before it.
inline void step_back(Words &x, size_t k, Stage stage) {
    if (stage == BEFORE_SBOX)
        return undo_mds(x, FIRST_KEYS[2 * k]);
    if (stage == BEFORE_INVERSE)
        return undo_mds(x, SECOND_KEYS[k]);
    if (stage == AFTER_CUBIC) {
        for (size_t i = 0; i < RPX_WIDTH; i += 3) {
            Triple root = cubic_seventh_root({x[i], x[i + 1], x[i + 2]});
            std::copy(root.begin(), root.end(), &x[i]);
        }
        return;
    }
    if (stage == BEFORE_CUBIC)
        undo_keys(x, FIRST_KEYS[2 * k + 1]);
    for (uint64_t &lane : x)
        lane = gl_pow(lane, stage == BEFORE_CUBIC ? 7 : INVERSE_OF_7);
}

// The input that is `x` by this stage of pair k.
inline Words input_for(Words x, size_t k, Stage stage) {
    for (size_t place = k * STAGES + stage + 1; place-- > 0;)
        step_back(x, place / STAGES, Stage(place % STAGES));
    return x;
}

// A cubic S-box's input. In its first square a sum is rare, or a coefficient, or a top word.
inline Triple next_rare_cubic(uint64_t *seed, unsigned kind) {
    uint64_t rare = next_rare(seed), c0 = next_random(seed) | 3ULL << 62,
             c1 = next_random(seed) >> 2 | 1ULL << 62;
    switch (kind) {
    case 0:
        return {c0, c1, gl_sub(rare, c0)};
    case 1:
        return {c0, c1, divide(gl_sub(rare, gl_mul(c0, c0)), 2 * c1)};
    default:
        return {c0, c1, next_filler(seed, 2 * c1, gl_wide(c0) * c0)};
    }
}

// Each has one rare word among random ones, so that no other can raise the alarm for it.
inline std::vector<Words> make_rare(int trials) {
    std::vector<Words> all;
    uint64_t seed = 1;
    for (int trial = 0; trial < trials; trial++) {
        size_t k = size_t(trial) % 3, lane = size_t(trial) / 3 % RPX_WIDTH;
        auto plant = [&](size_t pair, Stage stage, size_t first, std::vector<uint64_t> words) {
            Words x;
            for (uint64_t &word : x)
                word = next_random(&seed);
            std::copy(words.begin(), words.end(), &x[first]);
            all.push_back(input_for(x, pair, stage));
        };
        for (unsigned power : {1U, 2U, 3U, 6U}) {
            plant(k, BEFORE_SBOX, lane, {next_root_of_rare(&seed, power)});
            plant(k, BEFORE_INVERSE, lane,
                  {gl_pow(next_root_of_rare(&seed, power), INVERSE_OF_W_EXPONENT)});
        }
        plant(k, BEFORE_INVERSE, lane, {next_root_of_rare(&seed, 2)}); // The guess goes wrong.
        plant(k, BEFORE_INVERSE, lane, {gl_sub(uint64_t(trial) / 2 % 3, 1)});
        for (Stage stage : {AFTER_SBOX, BEFORE_CUBIC, AFTER_CUBIC})
            plant(k, stage, lane, {next_rare(&seed)});
        for (unsigned kind = 0; kind < 3; kind++) {
            Triple x = next_rare_cubic(&seed, kind);
            plant(k, BEFORE_CUBIC, lane / 3 * 3, {x.begin(), x.end()});
        }
        plant(3, BEFORE_SBOX, lane, {next_rare(&seed)}); // The output.
    }
    return all;
}

} // namespace inputs
