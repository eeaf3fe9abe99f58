// Amounts in coins, and the files that wallets pay.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "proto/batch_file.h"

// The base units, or else the error.
static struct error units_of(const char *text) {
    struct typed_amount amount;
    struct error error;
    if (typed_amount_parse(text, coins, &amount, &error))
        error_set(&error, "%s%s", amount.negative ? "-" : "", amount_text(amount.units).text);
    return error;
}

static void amounts_are_taken_as_people_type_them(void **state) {
    static const char *const cases[][2] = {
        {"0.62QTC", "620000000000"},  {" 0.62 qtc ", "620000000000"},
        {".5QTC", "500000000000"},    {"+2.QTC", "2000000000000"},
        {"-0.000000000001QTC", "-1"}, {"620", "620"},
        {"1.500000000QRK", "150000"}, {"300000SC", "300000000000000000000000000000"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(units_of(cases[i][0]).message, cases[i][1]);
}

static void an_amount_that_could_be_misread_is_refused(void **state) {
    static const char *const cases[][2] = {
        {"0.62", "needs its coin"},
        {"1.000", "needs its coin"},
        {"0,62QTC", "comma"},
        {"1,000", "comma"},
        {"1e12", "must be coins"},
        {"5BTC", "must be coins"},
        {"QTC", "must be coins"},
        {"1 000", "must be coins"},
        {"1.2.3QTC", "a number"},
        {"0.000001QRK", "5 decimals"},
        {"1000000000000000SC", "too large"},
        {"", "must be coins"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(units_of(cases[i][0]).message, cases[i][1]);
}

static void amounts_are_shown_with_no_needless_zero(void **state) {
    const struct coin *quantus = coin_of("quantus");
    assert_string_equal(coin_text(quantus, "620000000000").text, "0.62 QTC");
    assert_string_equal(coin_text(quantus, "100000000000000").text, "100 QTC");
    assert_string_equal(coin_text(quantus, "-1").text, "-0.000000000001 QTC");
    assert_string_equal(coin_text(quantus, "0").text, "0 QTC");
}

static uint128 next_amount(uint64_t *seed) {
    return ((uint128)next_edge(seed) << 64 | next_edge(seed)) >> next_random(seed) % 128;
}

static void any_amount_that_is_shown_reads_back_the_same(void **state) {
    for (uint64_t seed = 0, trial = 0; trial < 20000; trial++) {
        struct short_text units = amount_text(next_amount(&seed));
        struct coin_text shown = coin_text(&coins[trial % COINS], units.text);
        assert_string_equal(units_of(shown.text).message, units.text);
    }
}

static void any_batch_reads_back_as_the_same_payments(void **state) {
    static struct batch_file file = {{"5a"}}, again;
    for (uint64_t seed = 0, trial = 0; trial < 200; trial++) {
        file.count = 1 + next_random(&seed) % BATCH_LINES_MAX;
        for (size_t i = 0; i < file.count; i++) {
            snprintf(file.lines[i].account, ACCOUNT_NAME_MAX, "miner%zu", i);
            snprintf(file.lines[i].address, ADDRESS_MAX, "Q%u", (unsigned)next_random(&seed) % 300);
            file.lines[i].amount = 1 + (next_amount(&seed) >> 9);
        }
        const struct coin *coin = &coins[trial % COINS];
        struct error error;
        char *text = batch_file_print(&file, coin);
        assert_ptr_equal(batch_file_parse(text, coins, &again, &error), coin);
        assert_string_equal(again.stamp.text, coin->format == WALLET_SENDMANY ? "" : "5a");
        char *written = batch_file_summary(&file), *read = batch_file_summary(&again);
        assert_string_equal(read, written);
        free(text);
        free(written);
        free(read);
    }
}

static void sendmany_has_each_address_once_and_is_in_coins(void **state) {
    static const struct batch_file file = {
        .count = 3, .lines = {{"ann", "Qb", 150000}, {"bob", "Qa", 100}, {"cy", "Qb", 1}}};
    char *text = batch_file_print(&file, coin_of("quark"));
    assert_string_equal(text, "{\n  \"Qa\": 0.001,\n  \"Qb\": 1.50001\n}\n");
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(amounts_are_taken_as_people_type_them),
        cmocka_unit_test(an_amount_that_could_be_misread_is_refused),
        cmocka_unit_test(amounts_are_shown_with_no_needless_zero),
        cmocka_unit_test(any_amount_that_is_shown_reads_back_the_same),
        cmocka_unit_test(any_batch_reads_back_as_the_same_payments),
        cmocka_unit_test(sendmany_has_each_address_once_and_is_in_coins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
