#include "proto/ecm/number_steps.h"

#include <math.h>

enum {
    STEP_COST = 64,          // Of the smallest operation.
    INDEX_MAX = 1000 * 1000, // Of the n in n!, n#, Phi(n,x) and U(p,q,n).
};

static bool spend(struct steps *steps, uint64_t cost) {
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

static bool read_index(struct steps *steps, const mpz_t value, const char *name,
                       unsigned long least, unsigned long *index) {
    *index = mpz_get_ui(value);
    if (mpz_cmp_ui(value, INDEX_MAX) > 0)
        return fail(steps->error, "is too large: %s is over %d", name, INDEX_MAX);
    return mpz_cmp_ui(value, least) >= 0 ||
           fail(steps->error, "needs %s to be at least %lu", name, least);
}

static bool multiply(struct steps *steps, mpz_t product, const mpz_t a, const mpz_t b) {
    if (!spend(steps, mpz_size(a) * mpz_size(b)))
        return false;
    mpz_mul(product, a, b);
    return value_fits(steps, product);
}

static bool multiply_by_word(struct steps *steps, mpz_t value, unsigned long word) {
    mpz_mul_ui(value, value, word);
    return value_fits(steps, value) && spend(steps, mpz_size(value));
}

static bool divide(struct steps *steps, char operation, mpz_t value, const mpz_t divisor) {
    if (mpz_sgn(divisor) == 0)
        return fail(steps->error, "divides by zero");
    if (!spend(steps, 2 * mpz_size(value) * mpz_size(divisor)))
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
    if (!fits(steps, bits) || !spend(steps, (uint64_t)(half * half)))
        return false;
    mpz_pow_ui(value, value, mpz_get_ui(exponent));
    return value_fits(steps, value);
}

static bool factorial(struct steps *steps, mpz_t value, const mpz_t stride) {
    unsigned long n, m;
    if (!read_index(steps, value, "the n of n!", 0, &n) ||
        !read_index(steps, stride, "the m of n!m", 1, &m))
        return false;
    for (mpz_set_ui(value, 1); n > 0; n -= n < m ? n : m)
        if (!multiply_by_word(steps, value, n))
            return false;
    return true;
}

static unsigned long least_factor(unsigned long n) {
    for (unsigned long divisor = 2; divisor * divisor <= n; divisor += 1 + divisor % 2)
        if (n % divisor == 0)
            return divisor;
    return n;
}

static bool primorial(struct steps *steps, mpz_t value, const mpz_t from) {
    unsigned long n, m;
    if (!read_index(steps, value, "the n of n#", 0, &n) ||
        !read_index(steps, from, "the m of n#m", 0, &m))
        return false;
    for (mpz_set_ui(value, 1); m <= n; m++) {
        if (!spend(steps, (uint64_t)sqrt((double)m))) // For the trial divisions.
            return false;
        if (m > 1 && least_factor(m) == m && !multiply_by_word(steps, value, m))
            return false;
    }
    return true;
}

bool steps_apply(struct steps *steps, char operation, mpz_t value, const mpz_t operand) {
    switch (operation) {
    case '+':
    case '-':
        (operation == '+' ? mpz_add : mpz_sub)(value, value, operand);
        return value_fits(steps, value) && spend(steps, mpz_size(value));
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
        return multiply(steps, value, value, operand);
    }
}

// Term n of U(0) = 0, U(1) = 1, U(k + 1) = p U(k) - q U(k - 1). Each bit of n doubles k, by
// U(2k) = U(k) (2 U(k + 1) - p U(k)) and U(2k + 1) = U(k + 1)^2 - q U(k)^2.
static bool lucas(struct steps *steps, mpz_t u, const mpz_t p, const mpz_t q, unsigned long n) {
    mpz_t next, a, b;
    mpz_inits(next, a, b, NULL);
    mpz_set_ui(u, 0);
    mpz_set_ui(next, 1);
    bool ok = true;
    for (int bit = n ? ilogb((double)n) : -1; ok && bit >= 0; bit--) {
        ok = multiply(steps, a, p, u) && multiply(steps, b, u, u) && multiply(steps, b, b, q);
        mpz_sub(a, next, a);
        mpz_add(a, a, next);
        ok = ok && multiply(steps, u, u, a) && multiply(steps, next, next, next);
        mpz_sub(next, next, b);
        if (n >> bit & 1) {
            ok = ok && multiply(steps, a, p, next) && multiply(steps, b, q, u);
            mpz_swap(u, next);
            mpz_sub(next, a, b);
        }
    }
    mpz_clears(next, a, b, NULL);
    return ok;
}

// The product of U(d) ^ mu(n / d) over the divisors d of n, taking a prime out of `rest` at a time.
// `rest` holds the primes of n that are still to be taken.
// NOLINTNEXTLINE(misc-no-recursion): no n has more than seven primes.
static bool primitive(struct steps *steps, mpz_t value, const mpz_t p, const mpz_t q,
                      unsigned long n, unsigned long rest) {
    if (rest == 1)
        return lucas(steps, value, p, q, n);
    unsigned long prime = least_factor(rest);
    while (rest % prime == 0)
        rest /= prime;
    mpz_t divisor;
    mpz_init(divisor);
    bool ok = primitive(steps, value, p, q, n, rest) &&
              primitive(steps, divisor, p, q, n / prime, rest) &&
              divide(steps, '/', value, divisor);
    mpz_clear(divisor);
    return ok;
}

static bool call_gcd(struct steps *steps, mpz_t value, mpz_t *arguments) {
    if (!spend(steps, 4 * mpz_size(arguments[0]) * mpz_size(arguments[1])))
        return false;
    mpz_gcd(value, arguments[0], arguments[1]);
    return true;
}

static bool call_lucas(struct steps *steps, mpz_t value, mpz_t *arguments) {
    unsigned long n;
    return read_index(steps, arguments[2], "the n of U(p,q,n)", 0, &n) &&
           lucas(steps, value, arguments[0], arguments[1], n);
}

static bool call_primitive(struct steps *steps, mpz_t value, mpz_t *arguments) {
    unsigned long n;
    return read_index(steps, arguments[2], "the n of primU(p,q,n)", 1, &n) &&
           primitive(steps, value, arguments[0], arguments[1], n, n);
}

// (x^n - 1) / (x - 1) is U(x + 1, x, n), so its primitive part is Phi(n, x) from n = 2 on.
static bool call_cyclotomic(struct steps *steps, mpz_t value, mpz_t *arguments) {
    unsigned long n;
    mpz_ptr p = arguments[0], x = arguments[1];
    if (!read_index(steps, arguments[0], "the n of Phi(n,x)", 1, &n))
        return false;
    if (n % 2 == 0 && mpz_cmp_si(x, -1) == 0) { // It would be 0 / 0, and is Phi(n / 2, 1).
        n /= 2;
        mpz_neg(x, x);
    }
    mpz_add_ui(p, x, 1);
    mpz_sub_ui(value, x, 1);
    return n == 1 || primitive(steps, value, p, x, n, n);
}

const struct steps_function steps_functions[] = {
    {"Phi", 2, call_cyclotomic},
    {"GCD", 2, call_gcd},
    {"U", 3, call_lucas},
    {"primU", 3, call_primitive},
    {NULL},
};
