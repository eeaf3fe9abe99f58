// Runs one curve on each of many planted primes, and compares the share that it finds with
// effort_curves(). `ecm_odds_test large` runs the larger experiment of docs/internals/ecm-odds.md.
#include "proto/ecm/effort.h"

#include <inttypes.h>
#include <math.h>

#include "kernels/ecm/single.h"
#include "tests/unit/testing.h"

// Finds may differ from those expected by this share, for the model's error, plus this many
// standard deviations, for chance.
static const double MODEL_ERROR = 0.03, DEVIATIONS = 3;

enum { NUMBER_DIGITS = 76 }; // These fit the smallest width.

struct experiment {
    struct ecm_bounds bounds;
    unsigned digits, curves;
};

// Within 5% of 10^(digits - 1/2), for up to 19 digits.
static uint64_t draw_prime(unsigned digits, uint64_t *seed) {
    uint64_t middle = UINT64_C(3162277660168379332);
    for (; digits < 19; digits++)
        middle /= 10;
    mpz_t number;
    mpz_init_set_ui(number, middle - middle / 20 + next_random(seed) % (middle / 10));
    mpz_nextprime(number, number);
    uint64_t prime = mpz_get_ui(number);
    mpz_clear(number);
    return prime;
}

struct tally {
    unsigned planted, found;
};

// A curve behaves independently modulo each prime, so one number holds as many as fit in it.
static void run_curve(struct experiment experiment, uint64_t *seed, struct tally *tally) {
    uint64_t primes[NUMBER_DIGITS];
    unsigned count = NUMBER_DIGITS / experiment.digits;
    struct ecm_result result;
    mpz_t n;
    mpz_init_set_ui(n, 1);
    mpz_inits(result.x, result.factor, result.factor2, NULL);
    for (unsigned i = 0; i < count; i++) {
        primes[i] = draw_prime(experiment.digits, seed);
        mpz_mul_ui(n, n, primes[i]);
    }
    uint32_t sigma = (uint32_t)(ECM_SIGMA_MIN + next_random(seed) % (ECM_SIGMA_MAX - 1));
    assert_true(ecm_run_single(n, sigma, experiment.bounds, NULL, NULL, &result));
    tally->planted += count;
    for (unsigned i = 0; i < count; i++)
        tally->found += mpz_divisible_ui_p(result.factor, primes[i]) ||
                        mpz_divisible_ui_p(result.factor2, primes[i]);
    mpz_clears(n, result.x, result.factor, result.factor2, NULL);
}

static void assert_finds_as_expected(struct experiment experiment) {
    uint64_t seed = experiment.digits + experiment.bounds.b1 + experiment.bounds.b2;
    struct tally tally = {0};
    for (unsigned curve = 0; curve < experiment.curves; curve++)
        run_curve(experiment, &seed, &tally);
    double chance = 1 / effort_curves(experiment.bounds, experiment.digits);
    double expected = tally.planted * chance, deviation = sqrt(expected * (1 - chance));
    print_message("%u digits, B1 %" PRIu64 ", B2 %" PRIu64
                  ": %u planted, %u found, %.0f expected, deviation %.0f\n",
                  experiment.digits, experiment.bounds.b1, experiment.bounds.b2, tally.planted,
                  tally.found, expected, deviation);
    double tolerance = MODEL_ERROR * expected + DEVIATIONS * deviation;
    assert_between(tally.found, expected - tolerance, expected + tolerance);
}

static void stage_1_finds_as_many_as_expected(void **state) {
    assert_finds_as_expected((struct experiment){{1000, 0}, 10, 2000});
}

static void both_stages_find_as_many_as_expected(void **state) {
    assert_finds_as_expected((struct experiment){{1000, 50000}, 10, 600});
    assert_finds_as_expected((struct experiment){{1000, 50000}, 12, 1200});
}

static void larger_samples_and_primes_agree_too(void **state) {
    static const struct experiment experiments[] = {
        {{1000, 0}, 10, 15000},      {{1000, 50000}, 10, 8000},   {{2000, 0}, 12, 15000},
        {{2000, 140000}, 12, 6000},  {{2000, 140000}, 14, 12000}, {{1000, 50000}, 16, 40000},
        {{10000, 700000}, 16, 4000},
    };
    for (size_t i = 0; i < sizeof experiments / sizeof *experiments; i++)
        assert_finds_as_expected(experiments[i]);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stage_1_finds_as_many_as_expected),
        cmocka_unit_test(both_stages_find_as_many_as_expected),
    };
    const struct CMUnitTest large[] = {cmocka_unit_test(larger_samples_and_primes_agree_too)};
    if (argc > 1 && strcmp(argv[1], "large") == 0)
        return cmocka_run_group_tests(large, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
