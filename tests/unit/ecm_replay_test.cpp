// Factoring's device code, compiled for the host and run one lane at a time, against GMP.

// Optimising seven widths' products would take ten times as long as running them does.
#ifndef __clang__
#pragma GCC optimize("O0")
#endif

#include <gmpxx.h>

#include <vector>

#include "kernels/ecm/thread.cuh"
#include "tests/unit/ecm_numbers.h"

extern "C" {
#include "kernels/ecm/assembler.h"
#include "kernels/ecm/curve.h"
}

namespace {

using namespace ecm;
using Big = mpz_class;

Big from_words(const uint32_t *words, size_t count) {
    Big x;
    mpz_import(x.get_mpz_t(), count, -1, sizeof *words, 0, 0, words);
    return x;
}

template <int N>
Big big(const Words<N> &words) {
    return from_words(words.word, N);
}

template <int N>
Words<N> words_of(const Big &x) {
    Words<N> words = {};
    assert_true(mpz_sizeinbase(x.get_mpz_t(), 2) <= size_t{32} * N);
    mpz_export(words.word, nullptr, -1, sizeof *words.word, 0, 0, x.get_mpz_t());
    return words;
}

Big power_of_two(unsigned bits) {
    return Big(1) << bits;
}

Big edge_modulus(unsigned width, unsigned which, uint64_t *seed) {
    Big n;
    set_edge_modulus(n.get_mpz_t(), width, which, seed);
    return n;
}

// Below `bound`: the two ends first, and then edgy words.
Big operand(const Big &bound, unsigned trial, uint64_t *seed) {
    Big x;
    set_edgy(x.get_mpz_t(), unsigned(mpz_sizeinbase(bound.get_mpz_t(), 2)), seed);
    return trial == 0 ? Big(bound - 1) : trial == 1 ? Big(0) : Big(x % bound);
}

void assert_congruent(const Big &a, const Big &b, const Big &modulus) {
    assert_true(mpz_congruent_p(a.get_mpz_t(), b.get_mpz_t(), modulus.get_mpz_t()));
}

// Moduli as the host makes them, and a warp's shared memory with rubbish in it.
template <int N>
struct Device {
    std::vector<Modulus<N>> moduli;
    std::vector<Row<N>> rows;

    Device(const std::vector<Big> &numbers, uint64_t *seed) : moduli(numbers.size()), rows(LANES) {
        assert_int_equal(sizeof(Modulus<N>), 4 * ecm_modulus_words(32 * N));
        for (size_t i = 0; i < numbers.size(); i++)
            ecm_modulus_make(moduli[i].m.word, numbers[i].get_mpz_t(), 32 * N);
        fill_random(seed, reinterpret_cast<uint8_t *>(rows.data()), LANES * sizeof(Row<N>));
    }
};

template <int N>
void products_and_squares_are_exact(void **state) {
    uint64_t seed = N;
    Big bound = power_of_two(32 * N);
    Device<N> device({3}, &seed);
    Ring<N> ring = {device.moduli[0], device.rows.data(), 0};
    for (unsigned trial = 0; trial < 300; trial++) {
        Big a = operand(bound, trial, &seed), b = operand(bound, trial / 4, &seed);
        assert_true(big(ring.whole_product(words_of<N>(a), words_of<N>(b))) == a * b);
        assert_true(big(ring.whole_square(words_of<N>(a))) == a * a);
    }
}

template <int N>
void assert_reduces(const Ring<N> &ring, const Big &n, const Big &x) {
    Big reduced = big(ring.reduce(words_of<2 * N>(x)));
    assert_true(reduced < big(ring.modulus.m));
    assert_congruent(reduced << (32 * N + (ring.modulus.roomy ? 0 : 32)), x, n);
}

template <int N>
void assert_ring_holds(const Ring<N> &ring, const Big &n, unsigned trial, uint64_t *seed) {
    Big m = big(ring.modulus.m), bound = ring.modulus.roomy ? 3 * m : power_of_two(32 * N);
    Big a = operand(bound, trial % 4, seed), b = operand(m, trial / 4, seed);
    assert_congruent(big(ring.add(words_of<N>(a), words_of<N>(b))), a + b, n);
    assert_congruent(big(ring.subtract(words_of<N>(a), words_of<N>(b))), a - b, n);
    uint32_t sigma = trial % 4 ? lo(next_edge(seed)) : UINT32_MAX;
    assert_congruent(big(ring.scale(words_of<N>(b), sigma)) << 32, b * sigma, n);
    // First, the largest high half over a low half of all ones.
    Big largest = (bound * bound >> 32 * N << 32 * N) - 1;
    assert_reduces(ring, n, trial == 0 ? largest : Big(a * b));
}

template <int N>
void the_ring_keeps_every_carry_with_no_spare_bit(void **state) {
    uint64_t seed = N;
    for (unsigned which = 0; which <= EDGE_MODULI; which++) {
        Big n = which < EDGE_MODULI ? edge_modulus(32 * N, which, &seed) : 3;
        Device<N> device({n}, &seed);
        Ring<N> ring = {device.moduli[0], device.rows.data(), 0};
        for (unsigned trial = 0; trial < 12; trial++) {
            ring.lane = int(next_random(&seed) % LANES);
            assert_ring_holds(ring, n, trial, &seed);
        }
        if (ring.modulus.roomy)
            continue;
        // A reduction seldom has to subtract M at the end. These all add (2^32 - 1) M in their last
        // step, which brings them just below M, to M, and past it.
        Big m = big(ring.modulus.m), ones = power_of_two(32 * N) - 1, word = power_of_two(32);
        for (const Big &high : {Big(m - word), m, Big(ones - (ones - m) % word)})
            assert_reduces(ring, n, high << 32 * N);
    }
}

// Sums of 256 * 255^2 need a matrix of all ones, which no modulus has.
void the_largest_column_sums_fit(void **state) {
    uint64_t seed = 1;
    Device<64> device({3}, &seed);
    memset(device.moduli[0].matrix, 0xff, sizeof device.moduli[0].matrix);
    Big ones = power_of_two(2048) - 1;
    Folded<64> sum = fold(device.moduli[0], words_of<64>(ones), device.rows.data(), 0);
    assert_true(big(sum.body) + big(sum.overflows) + (Big(sum.top) << 2048) == 256 * 255 * ones);
}

template <int N>
void assert_same_point(const Point<N> &point, const ecm_point &expected, const Big &n) {
    auto value = [](const mp_limb_t *limbs) {
        mpz_t view;
        return Big(mpz_roinit_n(view, limbs, N / 2));
    };
    assert_congruent(big(point.x) * value(expected.z), big(point.z) * value(expected.x), n);
    assert_true(gcd(big(point.x), n) == gcd(value(expected.x), n));
    assert_true(gcd(big(point.z), n) == gcd(value(expected.z), n));
}

// Each warp has its own number. The bits straddle the end of a piece, and take two launches.
template <int N>
void a_launch_of_mixed_numbers_climbs_as_the_cpu_does(void **state) {
    enum { BITS_ABOVE = 3, BITS_BELOW = 4 };
    uint64_t seed = N;
    std::vector<Big> numbers;
    std::vector<ecm_warp> warps;
    for (uint32_t i = 0; i < EDGE_MODULI; i++) {
        numbers.push_back(edge_modulus(32 * N, i, &seed));
        warps.push_back(
            {i, i % 2 ? uint32_t{ECM_SIGMA_MIN} : ECM_SIGMA_MAX - 31, 32 * i, 32 - 3 * i});
    }
    Device<N> device(numbers, &seed);
    std::vector<Point<N>> low(size_t{32} * EDGE_MODULI), high(low);
    std::vector<mp_limb_t> exponent(ECM_PIECE_BITS / 64 + 1, UINT64_C(3) << 61);
    exponent.back() = 5;

    for (const ecm_warp &warp : warps) {
        uint32_t lane = warp.curves - 1;
        ecm_curve expected;
        ecm_curve_init(&expected, numbers[warp.modulus].get_mpz_t(), warp.first_sigma + lane);
        ecm_launch launch = {
            warps.data(), device.moduli[0].m.word, {low[0].x.word, high[0].x.word}};
        for (uint64_t left : {uint64_t{ECM_PIECE_BITS} + BITS_ABOVE, uint64_t{ECM_PIECE_BITS}}) {
            ecm_stretch stretch = ecm_next_stretch(exponent.data(), left, BITS_BELOW);
            ecm_curve_climb(&expected, stretch);
            std::vector<uint32_t> piece(2 * size_t{(stretch.high + 63) / 64});
            memcpy(piece.data(), stretch.piece, 4 * piece.size());
            launch.piece = piece.data(), launch.low = stretch.low, launch.high = stretch.high;
            launch.first = left > ECM_PIECE_BITS;
            run_stage1(launch, warp, device.rows.data(), int(lane));
        }
        assert_same_point(low[warp.first_curve + lane], expected.points[0], numbers[warp.modulus]);
        assert_same_point(high[warp.first_curve + lane], expected.points[1], numbers[warp.modulus]);
    }
}

// Triples Q, with every kind of instruction.
ecm_program short_program() {
    constexpr unsigned FIRST = ECM_FIRST_FREE_SLOT;
    const ecm_slots q = {FIRST, FIRST + 1};
    const ecm_slots multiples[] = {{FIRST + 2, FIRST + 3}, {FIRST + 4, FIRST + 5}};
    ecm_program program = {};
    ecm_emit_import(&program, q);
    ecm_emit_ladder(&program, multiples, q, 3);
    for (unsigned number : {ECM_POINT_X, ECM_POINT_Z}) {
        ecm_emit(&program, ECM_LOAD, multiples[0].x + number);
        ecm_emit(&program, ECM_EXPORT, number);
    }
    return program;
}

// The program is cut into two launches while r is in use. Z may be as large as stage 1 can leave
// it.
template <int N>
void a_program_gives_what_it_gives_on_the_cpu(void **state) {
    enum { SLOTS = ECM_FIRST_FREE_SLOT + 6, CUT = 12 };
    uint64_t seed = N;
    ecm_program program = short_program();
    const ecm_slice slices[] = {{program.instructions, CUT},
                                {program.instructions + CUT, uint32_t(program.count - CUT)}};
    for (uint32_t which = 0; which < EDGE_MODULI; which++) {
        Big n = edge_modulus(32 * N, which, &seed);
        Device<N> device({n}, &seed);
        Big m = big(device.moduli[0].m), x = operand(m, which + 2, &seed);
        Big z = operand(std::min<Big>(2 * m, power_of_two(32 * N)), which % 2 * 2, &seed);
        ecm_warp warp = {0, ECM_SIGMA_MAX - 31, 1, 32 - 3 * which};
        uint32_t lane = warp.curves - 1;
        std::vector<Point<N>> low(1 + warp.curves), high(low);
        low.back() = {words_of<N>(x), words_of<N>(z)};
        std::vector<Slot<N>> table(SLOTS);
        fill_random(&seed, reinterpret_cast<uint8_t *>(table.data()), SLOTS * sizeof(Slot<N>));

        ecm_curve expected;
        ecm_curve_init(&expected, n.get_mpz_t(), warp.first_sigma + lane);
        memcpy(expected.points[0].x, words_of<N>(x % n).word, sizeof(Words<N>));
        memcpy(expected.points[0].z, words_of<N>(z % n).word, sizeof(Words<N>));
        std::vector<mp_limb_t> expected_table(SLOTS * N / 2);
        ecm_launch launch = {&warp, device.moduli[0].m.word, {low[0].x.word, high[0].x.word}};
        for (ecm_slice slice : slices) {
            ecm_curve_execute(&expected, expected_table.data(), slice);
            launch.slice = slice;
            run_stage2(launch, warp, table.data(), device.rows.data(), int(lane));
        }
        assert_same_point(low.back(), expected.points[0], n);
        for (const Slot<N> &slot : table)
            assert_true(big(slot.load(int(lane))) < m);
    }
    ecm_program_destroy(&program);
}

void a_lane_with_no_curve_touches_no_point(void **state) {
    uint64_t seed = 1;
    Device<8> device({1000003}, &seed);
    ecm_program program = short_program();
    std::vector<Slot<8>> table(ECM_FIRST_FREE_SLOT + 6);
    ecm_warp warp = {0, ECM_SIGMA_MIN, 0, 5};
    ecm_launch launch = {&warp, device.moduli[0].m.word, {nullptr, nullptr}};
    launch.slice = {program.instructions, uint32_t(program.count)};
    run_stage2(launch, warp, table.data(), device.rows.data(), 5);
    assert_true(big(table.back().load(5)) == 0);
    ecm_program_destroy(&program);
}

void the_widest_kernel_fits_the_shared_memory_of_an_rtx_20_card(void **state) {
    assert_int_equal(ecm_gpu_block_within(size_t{64} * 1024 / sizeof(Row<64>)), 96);
    assert_int_equal(ecm_gpu_block_within(size_t{99} * 1024 / sizeof(Row<64>)), 128);
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name.
#define AT_EACH_WIDTH(test)                                                                        \
    cmocka_unit_test(test<8>), cmocka_unit_test(test<12>), cmocka_unit_test(test<16>),             \
        cmocka_unit_test(test<24>), cmocka_unit_test(test<32>), cmocka_unit_test(test<48>),        \
        cmocka_unit_test(test<64>)
// NOLINTEND(bugprone-macro-parentheses)

int main() {
    const CMUnitTest tests[] = {
        AT_EACH_WIDTH(products_and_squares_are_exact),
        AT_EACH_WIDTH(the_ring_keeps_every_carry_with_no_spare_bit),
        cmocka_unit_test(the_largest_column_sums_fit),
        AT_EACH_WIDTH(a_launch_of_mixed_numbers_climbs_as_the_cpu_does),
        AT_EACH_WIDTH(a_program_gives_what_it_gives_on_the_cpu),
        cmocka_unit_test(a_lane_with_no_curve_touches_no_point),
        cmocka_unit_test(the_widest_kernel_fits_the_shared_memory_of_an_rtx_20_card),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
