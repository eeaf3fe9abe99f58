#include "proto/ecm/small_factors.h"

#include "proto/amount.h"
#include "proto/ecm/number.h"

// Modulo a prime below 2^32, a walk is longer than LAP_MAX with probability under e^-100, and a
// polynomial fails less than once in a hundred. The limits only make it certain that rho ends.
enum { POLYNOMIALS = 32, LAP_MAX = 1 << 21, STEPS_PER_GCD = 128 };

struct splitting {
    mpz_srcptr n;
    void (*found)(void *context, const mpz_t divisor);
    void *context;
};

static void report(const struct splitting *splitting, const mpz_t divisor) {
    if (mpz_cmp(divisor, splitting->n) < 0)
        splitting->found(splitting->context, divisor);
}

// Reports a divisor, and divides all of its powers out of `rest`.
static void split_off(const struct splitting *splitting, mpz_t rest, mp_limb_t word) {
    const mpz_t divisor = MPZ_ROINIT_N(&word, 1);
    report(splitting, divisor);
    mpz_remove(rest, rest, divisor);
}

static void divide_by_trial(const struct splitting *splitting, mpz_t rest) {
    if (mpz_even_p(rest))
        split_off(splitting, rest, 2);
    for (unsigned odd = 3; odd < SMALL_FACTORS_TRIAL_BOUND && mpz_cmp_ui(rest, odd) >= 0; odd += 2)
        if (mpz_divisible_ui_p(rest, odd))
            split_off(splitting, rest, odd);
}

uint32_t small_factors_take_root(mpz_t number) {
    uint32_t power = 1;
    mpz_t root;
    mpz_init(root);
    for (uint32_t degree = 2; mpz_perfect_power_p(number); degree++)
        for (; mpz_root(root, number, degree); power *= degree)
            mpz_swap(number, root);
    mpz_clear(root);
    return power;
}

static uint64_t multiply_add(uint64_t a, uint64_t b, uint64_t c, uint64_t n) {
    return (uint64_t)(((uint128)a * b + c) % n);
}

static uint64_t distance(uint64_t a, uint64_t b) {
    return a > b ? a - b : b - a;
}

static uint64_t gcd_with(uint64_t n, mp_limb_t word) {
    return word ? mpn_gcd_1(&word, 1, n) : n;
}

// Pollard's rho on the walk x -> x^2 + c, with Brent's way to find its cycle: each point is
// compared with the one at which its lap began, and each lap is twice as long as the last. Returns
// a divisor of n above 1, which is n itself if the walk closes modulo all of n's primes at the same
// step.
static uint64_t rho(uint64_t n, uint64_t c) {
    uint64_t x = 2;
    for (unsigned lap = STEPS_PER_GCD; lap <= LAP_MAX; lap *= 2) {
        uint64_t start = x;
        for (unsigned done = 0; done < lap; done += STEPS_PER_GCD) {
            uint64_t before = x, product = 1;
            for (unsigned step = 0; step < STEPS_PER_GCD; step++) {
                x = multiply_add(x, x, c, n);
                product = multiply_add(product, distance(x, start), 0, n);
            }
            if (gcd_with(n, product) == 1)
                continue;
            // The product may hold several primes, so take these steps again, one by one.
            uint64_t divisor = 1;
            for (x = before; divisor == 1; divisor = gcd_with(n, distance(x, start)))
                x = multiply_add(x, x, c, n);
            return divisor;
        }
    }
    return n;
}

static bool word_is_prime(mp_limb_t word) {
    const mpz_t number = MPZ_ROINIT_N(&word, 1);
    return number_is_prime(number);
}

// One of the primes of n, which is above 1.
static uint64_t any_prime_of(uint64_t n) {
    for (uint64_t c = 1; c <= POLYNOMIALS && !word_is_prime(n); c++)
        n = rho(n, c);
    return n;
}

void small_factors_find(const mpz_t n, void (*found)(void *context, const mpz_t divisor),
                        void *context) {
    const struct splitting splitting = {n, found, context};
    mpz_t rest;
    mpz_init_set(rest, n);
    divide_by_trial(&splitting, rest);
    if (mpz_cmp_ui(rest, 1) > 0 && small_factors_take_root(rest) > 1 && !mpz_fits_ulong_p(rest))
        report(&splitting, rest);
    while (mpz_cmp_ui(rest, 1) > 0 && mpz_fits_ulong_p(rest))
        split_off(&splitting, rest, any_prime_of(mpz_get_ui(rest)));
    mpz_clear(rest);
}
