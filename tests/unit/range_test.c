// Nonce arithmetic against GMP, and against a nonce space small enough to try all of.
#include "tests/unit/testing.h"

#include <gmp.h>

#include "kernels/table.h"
#include "proto/difficulty.h"
#include "proto/range.h"

static const struct algo one_byte = {.nonce_size = 1};

static void every_one_byte_range_has_the_right_room(void **state) {
    struct error error;
    for (unsigned start = 0; start < 256; start++) {
        for (uint64_t stride = 1; stride < 300; stride++) {
            struct range range = {{(uint8_t)start}, (255 - start) / stride + 1, stride};
            uint8_t nonce;
            assert_int_equal(range_room(&range, &one_byte), range.count);
            assert_true(range_check(&range, &one_byte, &error));
            assert_true(range_nonce(&range, 1, range.count - 1, &nonce));
            assert_int_equal(nonce, start + (range.count - 1) * stride);
            assert_false(range_nonce(&range, 1, range.count++, &nonce));
            assert_false(range_check(&range, &one_byte, &error));
        }
    }
}

static void wide_nonces_add_as_gmp_does(void **state) {
    uint64_t seed = 1;
    mpz_t expected, actual, stride;
    mpz_inits(expected, actual, stride, NULL);
    for (int trial = 0; trial < 20000; trial++) {
        struct range range = {.stride = next_edge(&seed) | 1};
        fill_random(&seed, range.start, 64);
        size_t ones = next_random(&seed) % 65;
        memset(range.start + 64 - ones, 0xff, ones);
        uint64_t offset = next_edge(&seed);
        uint8_t nonce[64];
        bool fits = range_nonce(&range, 64, offset, nonce);
        mpz_import(expected, 64, 1, 1, 1, 0, range.start);
        mpz_import(actual, 64, 1, 1, 1, 0, nonce);
        mpz_set_ui(stride, range.stride);
        mpz_addmul_ui(expected, stride, offset);
        assert_int_equal(fits, mpz_sizeinbase(expected, 2) <= 512);
        assert_true(mpz_congruent_2exp_p(expected, actual, 512));
    }
    mpz_clears(expected, actual, stride, NULL);
}

static void a_run_ends_exactly_at_the_low_64_carry(void **state) {
    uint64_t seed = 2;
    for (int trial = 0; trial < 20000; trial++) {
        struct range range = {.count = RANGE_MAX, .stride = next_edge(&seed) >> trial % 64 | 1};
        fill_random(&seed, range.start + 1, 63);
        uint64_t offset = next_random(&seed) >> (2 + trial % 61),
                 run = range_run(&range, 64, offset);
        uint8_t first[64], last[64], after[64];
        range_nonce(&range, 64, offset, first);
        range_nonce(&range, 64, offset + run - 1, last);
        range_nonce(&range, 64, offset + run, after);
        assert_in_range(run, 1, range.count - offset);
        assert_memory_equal(first, last, 56);
        if (offset + run < range.count)
            assert_memory_not_equal(first, after, 56);
    }
}

static void difficulties_span_the_whole_hash(void **state) {
    static const char largest[] =
        "134078079299425970995740249982058461274793658205923933777235614437217640300735469768018742"
        "98166903427690031858186486050853753882811946569946433649006084095";
    struct difficulty difficulty;
    struct error error;
    uint8_t expected[64];
    memset(expected, 0xff, 64);
    assert_memory_equal(difficulty_of(&qpow_algo, 1).target, expected, 64);
    expected[0] = 0;
    assert_memory_equal(difficulty_of(&qpow_algo, 256).target, expected, 64);

    assert_succeeds(difficulty_parse(&qpow_algo, largest, &difficulty, &error));
    assert_memory_equal(difficulty.target, ((uint8_t[64]){[63] = 1}), 64);
    assert_string_equal(difficulty.decimal, largest);
    assert_int_equal(difficulty.capped, UINT64_MAX);

    char too_large[sizeof largest];
    memcpy(too_large, largest, sizeof largest);
    too_large[sizeof largest - 2]++;
    const char *const refused[] = {too_large, "0", "", "-1", "1 2", "1e3", "0x10"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        assert_false(difficulty_parse(&qpow_algo, refused[i], &difficulty, &error));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_one_byte_range_has_the_right_room),
        cmocka_unit_test(wide_nonces_add_as_gmp_does),
        cmocka_unit_test(a_run_ends_exactly_at_the_low_64_carry),
        cmocka_unit_test(difficulties_span_the_whole_hash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
