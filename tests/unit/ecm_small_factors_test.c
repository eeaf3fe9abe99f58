// Trial division, roots and Pollard's rho.
#include "proto/ecm/small_factors.h"

#include "proto/ecm/number.h"
#include "tests/unit/ecm_numbers.h"

enum { DIVISORS_MAX = 256 };

struct divisors {
    mpz_t values[DIVISORS_MAX];
    size_t count;
};

static void add_divisor(void *context, const mpz_t divisor) {
    struct divisors *divisors = context;
    assert_true(divisors->count < DIVISORS_MAX);
    mpz_init_set(divisors->values[divisors->count++], divisor);
}

static int compare_numbers(const void *a, const void *b) {
    return mpz_cmp(a, b);
}

// In any order. Clears `expected`.
static void assert_finds(const mpz_t n, struct divisors *expected) {
    struct divisors found = {0};
    small_factors_find(n, add_divisor, &found);
    if (found.count != expected->count)
        fail_msg("%s gives %zu divisors, not %zu", number_text(n), found.count, expected->count);
    qsort(found.values, found.count, sizeof(mpz_t), compare_numbers);
    qsort(expected->values, expected->count, sizeof(mpz_t), compare_numbers);
    for (size_t i = 0; i < found.count; i++) {
        assert_same_number(found.values[i], expected->values[i]);
        mpz_clears(found.values[i], expected->values[i], NULL);
    }
}

// Both are expressions, and `divisors` ends with NULL.
static void assert_expression_finds(const char *text, const char *const *divisors) {
    struct error error;
    struct divisors expected = {0};
    mpz_t n;
    mpz_init(n);
    for (; *divisors; divisors++) {
        assert_succeeds(number_evaluate(*divisors, n, &error));
        add_divisor(&expected, n);
    }
    assert_succeeds(number_evaluate(text, n, &error));
    assert_finds(n, &expected);
    mpz_clear(n);
}

#define assert_divisors(text, ...)                                                                 \
    assert_expression_finds(text, (const char *[]){__VA_ARGS__, NULL})

static void small_primes_are_split_off_a_number_of_any_size(void **state) {
    assert_divisors("53^2*4973*(2^89-1)", "53", "4973");
    assert_divisors("2^700*65521*(2^1279-1)", "2", "65521");
    assert_divisors("2^2047", "2");
    assert_divisors("65537*(2^89-1)", NULL);
}

static void a_prime_has_no_divisor(void **state) {
    static const char *const primes[] = {"2", "3", "65521", "65537", "2^64-59", "2^1279-1"};
    for (size_t i = 0; i < sizeof primes / sizeof *primes; i++)
        assert_divisors(primes[i], NULL);
}

static void a_power_gives_its_least_root(void **state) {
    assert_divisors("65537^2", "65537");
    assert_divisors("65537^127", "65537");
    assert_divisors("(2^32-5)^2", "2^32-5");
    assert_divisors("12*(2^89-1)^12", "2", "3", "2^89-1");
    assert_divisors("((2^89-1)*(2^107-1))^5", "(2^89-1)*(2^107-1)");
    assert_divisors("((2^32-5)*(2^32-17))^6", "2^32-5", "2^32-17");
}

static void what_is_left_is_split_fully_if_it_has_64_bits(void **state) {
    assert_divisors("(2^32-5)*(2^32-17)", "2^32-5", "2^32-17");
    assert_divisors("3^1000*(2^32-5)*(2^32-17)", "3", "2^32-5", "2^32-17");
    assert_divisors("2^64-1", "3", "5", "17", "257", "641", "65537", "6700417");
    assert_divisors("65537^2*65539", "65537", "65539");
    assert_divisors("3825123056546413051", "149491", "747451", "34233211"); // A strong pseudoprime.
}

static void rho_goes_on_when_a_polynomial_fails(void **state) {
    assert_divisors("65537*68447", "65537", "68447"); // x^2 + 1 fails.
    assert_divisors("67741*68443", "67741", "68443"); // So does x^2 + 2.
}

static void every_small_number_gives_its_primes(void **state) {
    mpz_t n, prime;
    mpz_inits(n, prime, NULL);
    for (mpz_set_ui(n, 2); mpz_cmp_ui(n, 1000) < 0; mpz_add_ui(n, n, 1)) {
        struct divisors expected = {0};
        for (mpz_set_ui(prime, 2); mpz_cmp(prime, n) < 0; mpz_nextprime(prime, prime))
            if (mpz_divisible_p(n, prime))
                add_divisor(&expected, prime);
        assert_finds(n, &expected);
    }
    mpz_clears(n, prime, NULL);
}

// Multiplies n by powers of primes of 2 to 40 bits, for as long as those above the trial bound fit
// in 64 bits, and lists the primes.
static void plant_primes(mpz_t n, struct divisors *primes, uint64_t *seed) {
    mpz_t prime, large;
    mpz_init(prime);
    mpz_init_set_ui(large, 1);
    while (true) {
        mpz_set_ui(prime, next_random(seed) >> 24);
        mpz_fdiv_q_2exp(prime, prime, next_random(seed) % 39);
        mpz_nextprime(prime, prime);
        for (uint64_t power = next_random(seed) % 4 ? 1 : 2; power > 0; power--) {
            if (mpz_cmp_ui(prime, SMALL_FACTORS_TRIAL_BOUND) > 0)
                mpz_mul(large, large, prime);
            if (!mpz_fits_ulong_p(large)) {
                mpz_clears(prime, large, NULL);
                return;
            }
            if (!mpz_divisible_p(n, prime))
                add_divisor(primes, prime);
            mpz_mul(n, n, prime);
        }
    }
}

static void planted_primes_are_all_found(void **state) {
    uint64_t seed = 1;
    mpz_t n;
    mpz_init(n);
    for (int round = 0; round < 500; round++) {
        struct divisors planted = {0};
        mpz_set_ui(n, 2);
        add_divisor(&planted, n);
        mpz_mul(n, n, n); // So that n is never prime.
        plant_primes(n, &planted, &seed);
        assert_finds(n, &planted);
    }
    mpz_clear(n);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_primes_are_split_off_a_number_of_any_size),
        cmocka_unit_test(a_prime_has_no_divisor),
        cmocka_unit_test(a_power_gives_its_least_root),
        cmocka_unit_test(what_is_left_is_split_fully_if_it_has_64_bits),
        cmocka_unit_test(rho_goes_on_when_a_polynomial_fails),
        cmocka_unit_test(every_small_number_gives_its_primes),
        cmocka_unit_test(planted_primes_are_all_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
