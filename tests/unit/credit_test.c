// Sharing a reward, amounts, and keeping miners' nonces apart.
#include "tests/unit/testing.h"

#include <gmp.h>

#include "kernels/table.h"
#include "server/payouts/credit.h"
#include "server/pool/prefixes.h"

// Of any magnitude up to so many bits.
static uint128 next_wide(uint64_t *seed, unsigned bits) {
    uint128 word = (uint128)next_edge(seed) << 64 | next_edge(seed);
    return word >> (128 - bits + next_random(seed) % bits);
}

static void set_number(mpz_t number, uint128 value) {
    assert_int_equal(mpz_set_str(number, amount_text(value).text, 10), 0);
}

// |amount - whole * work / total| < 1
static void assert_within_a_unit(uint128 amount, uint128 whole, uint128 work, uint128 total) {
    mpz_t a, b, c, d;
    mpz_inits(a, b, c, d, NULL);
    set_number(a, amount);
    set_number(b, whole);
    set_number(c, work);
    set_number(d, total);
    mpz_mul(a, a, d);
    mpz_submul(a, b, c);
    assert_true(mpz_cmpabs(a, d) < 0);
    mpz_clears(a, b, c, d, NULL);
}

static void the_parts_add_up_and_each_is_within_a_unit_of_its_due(void **state) {
    for (uint64_t seed = 0, trial = 0; trial < 3000; trial++) {
        struct credit credit;
        uint128 window = next_wide(&seed, 128) | 1, total = 0, sum = 0;
        credit_init(&credit, window);
        for (bool room = true; room && (!total || next_random(&seed) % 30);) {
            uint128 work = next_wide(&seed, 62) + 1;
            room = credit_add(&credit, 1 + (int64_t)(next_random(&seed) % 20), work);
            total = room ? total + work : window;
        }
        uint128 reward = next_wide(&seed, 128);
        unsigned fee = trial % 3 ? (unsigned)(next_random(&seed) % 1000001) : 0;
        credit_split(&credit, reward, fee);

        assert_within_a_unit(credit.parts[0].amount, reward, fee, 1000000);
        for (size_t i = 0; i < credit.count; i++) {
            assert_false(__builtin_add_overflow(sum, credit.parts[i].amount, &sum));
            if (i > 0)
                assert_within_a_unit(credit.parts[i].amount, reward - credit.parts[0].amount,
                                     credit.parts[i].work, total);
        }
        assert_true(sum == reward);
        credit_destroy(&credit);
    }
}

static void odd_units_go_to_the_largest_remainders_then_the_oldest(void **state) {
    static const unsigned works[] = {1, 1, 2, 3}, amounts[] = {2, 1, 3, 4};
    struct credit credit;
    credit_init(&credit, CREDIT_ALL_WORK);
    for (int i = 0; i < 4; i++)
        credit_add(&credit, i + 1, works[i]);
    credit_split(&credit, 10, 0);
    for (int i = 0; i < 4; i++)
        assert_int_equal(credit.parts[i + 1].amount, amounts[i]);
    credit_destroy(&credit);
}

static void a_window_is_never_empty_and_never_wraps(void **state) {
    struct difficulty difficulty = difficulty_of(&qpow_algo, 500000000000001);
    assert_string_equal(amount_text(credit_window(&difficulty, 2.5)).text, "1250000000000002");
    difficulty = difficulty_of(&qpow_algo, 1);
    assert_true(credit_window(&difficulty, 0.1) == 1);
    memset(difficulty.decimal, '1', 155);
    assert_true(credit_window(&difficulty, 2) == CREDIT_ALL_WORK);
}

static void an_amount_takes_128_bits_and_no_more(void **state) {
    static const char largest[] = "340282366920938463463374607431768211455";
    struct error error;
    uint128 amount;
    assert_succeeds(amount_parse(largest, &amount, &error));
    assert_true(amount == ~(uint128)0);
    assert_string_equal(amount_text(amount).text, largest);
    assert_string_equal(amount_text(0).text, "0");
    assert_false(amount_parse("340282366920938463463374607431768211456", &amount, &error));
    assert_false(amount_parse("3402823669209384634633746074317682114550", &amount, &error));
}

static void an_extranonce_is_never_held_twice_nor_the_leases(void **state) {
    struct prefixes prefixes;
    prefixes_init(&prefixes, (const uint8_t[POOL_PREFIX_SIZE]){9, 0xff, 0xff, 0xfe});
    prefixes_tag(&prefixes, (const uint8_t[POOL_KEY_SIZE]){255, 7});
    assert_memory_equal(prefixes.own, "\1\0\0\0\7", 5);
    uint8_t held[EXTRANONCE_SIZE], passing[EXTRANONCE_SIZE];
    prefixes_take(&prefixes, held);
    for (int i = 0; i < (1 << 24) + 5; i++) {
        prefixes_take(&prefixes, passing);
        if (passing[0] != 1 || memcmp(passing, held, EXTRANONCE_SIZE) == 0 ||
            memcmp(passing, prefixes.own, EXTRANONCE_SIZE) == 0)
            fail_msg("extranonce %d is not free", i);
        prefixes_give_back(&prefixes, passing);
    }
    prefixes_destroy(&prefixes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_parts_add_up_and_each_is_within_a_unit_of_its_due),
        cmocka_unit_test(odd_units_go_to_the_largest_remainders_then_the_oldest),
        cmocka_unit_test(a_window_is_never_empty_and_never_wraps),
        cmocka_unit_test(an_amount_takes_128_bits_and_no_more),
        cmocka_unit_test(an_extranonce_is_never_held_twice_nor_the_leases),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
