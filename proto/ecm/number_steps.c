#include "proto/ecm/number_steps.h"

#include <math.h>

enum { STEP_COST = 64 }; // Of the smallest operation.

#define INDEX_MAX 4000000000UL // Of the n in n!, n#, Phi(n,x) and U(p,q,n).

bool steps_spend(struct steps *steps, uint64_t cost) {
    steps->spent += STEP_COST + cost;
    return steps->spent <= STEPS_BUDGET || fail(steps->error, "takes too long to work out");
}

static bool fits(struct steps *steps, double bits) {
    return bits <= NUMBER_STEP_BITS_MAX ||
           fail(steps->error, "is too large: it passes %d bits", NUMBER_STEP_BITS_MAX);
}

static bool value_fits(struct steps *steps, const mpz_t value) {
    return fits(steps, (double)mpz_sizeinbase(value, 2));
}

bool steps_read_index(struct steps *steps, const mpz_t value, const char *name, unsigned long least,
                      unsigned long *index) {
    *index = mpz_get_ui(value);
    if (mpz_cmp_ui(value, INDEX_MAX) > 0)
        return fail(steps->error, "is too large: %s is over %lu", name, INDEX_MAX);
    return mpz_cmp_ui(value, least) >= 0 ||
           fail(steps->error, "needs %s to be at least %lu", name, least);
}

bool steps_multiply(struct steps *steps, mpz_t product, const mpz_t a, const mpz_t b) {
    if (!steps_spend(steps, mpz_size(a) * mpz_size(b)))
        return false;
    mpz_mul(product, a, b);
    return value_fits(steps, product);
}

static bool multiply_by_word(struct steps *steps, mpz_t value, unsigned long word) {
    mpz_mul_ui(value, value, word);
    return value_fits(steps, value) && steps_spend(steps, mpz_size(value));
}

static bool divide(struct steps *steps, char operation, mpz_t value, const mpz_t divisor) {
    if (mpz_sgn(divisor) == 0)
        return fail(steps->error, "divides by zero");
    if (!steps_spend(steps, 2 * mpz_size(value) * mpz_size(divisor)))
        return false;
    if (operation == '%')
        mpz_tdiv_r(value, value, divisor);
    else if (mpz_divisible_p(value, divisor))
        mpz_divexact(value, value, divisor);
    else
        return fail(steps->error, "has a division that leaves a remainder");
    return true;
}

static bool power(struct steps *steps, mpz_t value, const mpz_t exponent) {
    if (mpz_sgn(exponent) < 0)
        return fail(steps->error, "has a negative exponent");
    if (mpz_cmpabs_ui(value, 1) <= 0) { // 0, 1 and -1 stay small under any exponent.
        mpz_pow_ui(value, value, mpz_sgn(exponent) ? 1U + mpz_even_p(exponent) : 0);
        return true;
    }
    long scale;
    double fraction = fabs(mpz_get_d_2exp(&scale, value));
    double times = mpz_fits_uint_p(exponent) ? mpz_get_d(exponent) : INFINITY;
    double bits = times * ((double)scale + log2(fraction)), half = bits / 2 / GMP_NUMB_BITS;
    if (!fits(steps, bits) || !steps_spend(steps, (uint64_t)(half * half)))
        return false;
    mpz_pow_ui(value, value, mpz_get_ui(exponent));
    return value_fits(steps, value);
}

static bool factorial(struct steps *steps, mpz_t value, const mpz_t stride) {
    unsigned long n, m;
    if (!steps_read_index(steps, value, "the n of n!", 0, &n) ||
        !steps_read_index(steps, stride, "the m of n!m", 1, &m))
        return false;
    for (mpz_set_ui(value, 1); n > 0; n -= n < m ? n : m)
        if (!multiply_by_word(steps, value, n))
            return false;
    return true;
}

bool steps_find_least_factor(struct steps *steps, unsigned long n, unsigned long *factor) {
    unsigned long divisor = 2;
    while (divisor * divisor <= n && n % divisor != 0)
        divisor += 1 + divisor % 2;
    *factor = divisor * divisor <= n ? divisor : n;
    return steps_spend(steps, 4 * divisor);
}

static bool primorial(struct steps *steps, mpz_t value, const mpz_t from) {
    unsigned long n, m;
    if (!steps_read_index(steps, value, "the n of n#", 0, &n) ||
        !steps_read_index(steps, from, "the m of n#m", 0, &m))
        return false;
    for (mpz_set_ui(value, 1); m <= n; m++) {
        unsigned long factor;
        if (!steps_find_least_factor(steps, m, &factor) ||
            (m > 1 && factor == m && !multiply_by_word(steps, value, m)))
            return false;
    }
    return true;
}

bool steps_apply(struct steps *steps, char operation, mpz_t value, const mpz_t operand) {
    switch (operation) {
    case '+':
    case '-':
        (operation == '+' ? mpz_add : mpz_sub)(value, value, operand);
        return value_fits(steps, value) && steps_spend(steps, mpz_size(value));
    case '/':
    case '%':
        return divide(steps, operation, value, operand);
    case '^':
        return power(steps, value, operand);
    case '!':
        return factorial(steps, value, operand);
    case '#':
        return primorial(steps, value, operand);
    default:
        return steps_multiply(steps, value, value, operand);
    }
}
