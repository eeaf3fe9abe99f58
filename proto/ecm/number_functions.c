#include "proto/ecm/number_functions.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

// Term n of U(0) = 0, U(1) = 1, U(k + 1) = p U(k) - q U(k - 1). Each bit of n doubles k, by
// U(2k) = U(k) (2 U(k + 1) - p U(k)) and U(2k + 1) = U(k + 1)^2 - q U(k)^2.
static bool lucas(struct steps *steps, mpz_t u, const mpz_t p, const mpz_t q, unsigned long n) {
    mpz_t next, a, b;
    mpz_inits(next, a, b, NULL);
    mpz_set_ui(u, 0);
    mpz_set_ui(next, 1);
    bool ok = true;
    for (int bit = n ? ilogb((double)n) : -1; ok && bit >= 0; bit--) {
        ok = steps_multiply(steps, a, p, u) && steps_multiply(steps, b, u, u) &&
             steps_multiply(steps, b, b, q);
        mpz_sub(a, next, a);
        mpz_add(a, a, next);
        ok = ok && steps_multiply(steps, u, u, a) && steps_multiply(steps, next, next, next);
        mpz_sub(next, next, b);
        if (n >> bit & 1) {
            ok = ok && steps_multiply(steps, a, p, next) && steps_multiply(steps, b, q, u);
            mpz_swap(u, next);
            mpz_sub(next, a, b);
        }
    }
    mpz_clears(next, a, b, NULL);
    return ok;
}

// The product of U(d) ^ mu(n / d) over the divisors d of n, taking a prime out of `rest` at a time.
// `rest` holds the primes of n that are still to be taken.
// NOLINTNEXTLINE(misc-no-recursion): no n has more than nine primes.
static bool primitive(struct steps *steps, mpz_t value, const mpz_t p, const mpz_t q,
                      unsigned long n, unsigned long rest) {
    if (rest == 1)
        return lucas(steps, value, p, q, n);
    unsigned long prime;
    if (!steps_find_least_factor(steps, rest, &prime))
        return false;
    while (rest % prime == 0)
        rest /= prime;
    mpz_t divisor;
    mpz_init(divisor);
    bool ok = primitive(steps, value, p, q, n, rest) &&
              primitive(steps, divisor, p, q, n / prime, rest) &&
              steps_apply(steps, '/', value, divisor);
    mpz_clear(divisor);
    return ok;
}

static bool gcd(struct steps *steps, mpz_t value, const mpz_t a, const mpz_t b) {
    if (!steps_spend(steps, 4 * mpz_size(a) * mpz_size(b)))
        return false;
    mpz_gcd(value, a, b);
    return true;
}

static bool call_gcd(struct steps *steps, mpz_t value, mpz_t *arguments) {
    return gcd(steps, value, arguments[0], arguments[1]);
}

static bool call_lucas(struct steps *steps, mpz_t value, mpz_t *arguments) {
    unsigned long n;
    return steps_read_index(steps, arguments[2], "the n of U(p,q,n)", 0, &n) &&
           lucas(steps, value, arguments[0], arguments[1], n);
}

static bool call_primitive(struct steps *steps, mpz_t value, mpz_t *arguments) {
    unsigned long n;
    return steps_read_index(steps, arguments[2], "the n of primU(p,q,n)", 1, &n) &&
           primitive(steps, value, arguments[0], arguments[1], n, n);
}

// (x^n - 1) / (x - 1) is U(x + 1, x, n), so its primitive part is Phi(n, x) from n = 2 on.
static bool cyclotomic(struct steps *steps, mpz_t value, unsigned long n, const mpz_t x) {
    if (n < 2) { // Phi(0, x) is the empty product, as in GMP-ECM.
        mpz_set_si(value, n == 0 ? 1 : -1);
        return n == 0 || steps_apply(steps, '+', value, x);
    }
    mpz_t p, q;
    mpz_init(p);
    mpz_init_set(q, x);
    if (n % 2 == 0 && mpz_cmp_si(q, -1) == 0) { // It would be 0 / 0, and is Phi(n / 2, 1).
        n /= 2;
        mpz_neg(q, q);
    }
    mpz_add_ui(p, q, 1);
    mpz_set_ui(value, 0);
    bool ok = n == 1 || primitive(steps, value, p, q, n, n);
    mpz_clears(p, q, NULL);
    return ok;
}

static bool call_cyclotomic(struct steps *steps, mpz_t value, mpz_t *arguments) {
    unsigned long n;
    return steps_read_index(steps, arguments[0], "the n of Phi(n,x)", 0, &n) &&
           cyclotomic(steps, value, n, arguments[1]);
}

// Aurifeuille's identities: Phi(order, y) = C(y)^2 - k y D(y)^2. If y is k times a square, that is
// a difference of two squares, with the factors L = C - sqrt(k y) D and M = C + sqrt(k y) D.
static const struct aurifeuille_identity {
    unsigned k, order;
    unsigned degree; // Of C. That of D is one less.
    int c[6], d[5];
} identities[] = {
    {2, 4, 1, {1, 1}, {1}},
    {3, 6, 1, {1, 1}, {1}},
    {5, 5, 2, {1, 3, 1}, {1, 1}},
    {6, 12, 2, {1, 3, 1}, {1, 1}},
    {7, 14, 3, {1, 3, 3, 1}, {1, 1, 1}},
    {10, 20, 4, {1, 5, 7, 5, 1}, {1, 2, 2, 1}},
    {11, 22, 5, {1, 5, -1, -1, 5, 1}, {1, 1, -1, 1, 1}},
};

// The one for which x is k times a square, or NULL.
static const struct aurifeuille_identity *find_identity(const mpz_t x) {
    const struct aurifeuille_identity *found = NULL;
    mpz_t product;
    mpz_init(product);
    for (size_t i = 0; i < COUNT_OF(identities) && !found; i++) {
        mpz_mul_ui(product, x, identities[i].k);
        if (mpz_sgn(x) > 0 && mpz_perfect_square_p(product))
            found = &identities[i];
    }
    mpz_clear(product);
    return found;
}

static bool polynomial(struct steps *steps, mpz_t value, const int *coefficients, unsigned degree,
                       const mpz_t y) {
    mpz_set_ui(value, 0);
    for (unsigned i = 0; i <= degree; i++) {
        if (!steps_multiply(steps, value, value, y))
            return false;
        (coefficients[i] < 0 ? mpz_sub_ui : mpz_add_ui)(value, value,
                                                        (unsigned)abs(coefficients[i]));
    }
    return true;
}

// L if `sign` is '-', and M if it is '+'.
static bool identity_factor(struct steps *steps, mpz_t value,
                            const struct aurifeuille_identity *identity, const mpz_t y, char sign) {
    mpz_t root, d;
    mpz_inits(root, d, NULL);
    mpz_mul_ui(root, y, identity->k);
    mpz_sqrt(root, root);
    bool ok = polynomial(steps, value, identity->c, identity->degree, y) &&
              polynomial(steps, d, identity->d, identity->degree - 1, y) &&
              steps_multiply(steps, d, d, root) && steps_apply(steps, sign, value, d);
    mpz_clears(root, d, NULL);
    return ok;
}

// What Phi(n, x) shares with L or M of y = x^(n / order).
static bool aurifeuillian(struct steps *steps, mpz_t value, mpz_t *arguments, char sign) {
    unsigned long n;
    mpz_ptr exponent = arguments[0], x = arguments[1];
    if (!steps_read_index(steps, arguments[0], "the n of PhiL or PhiM", 1, &n) ||
        !steps_spend(steps, 4 * mpz_size(x) * mpz_size(x))) // For the square roots.
        return false;
    const struct aurifeuille_identity *identity = find_identity(x);
    if (!identity)
        return fail(steps->error,
                    "needs the x of PhiL or PhiM to be 2, 3, 5, 6, 7, 10 or 11 times a square");
    if (n % (2UL * identity->order) != identity->order)
        return fail(steps->error, "needs the n of PhiL or PhiM to be an odd multiple of %u",
                    identity->order);
    mpz_t factor;
    mpz_init(factor);
    mpz_set_ui(exponent, n / identity->order);
    bool ok = cyclotomic(steps, value, n, x) && steps_apply(steps, '^', x, exponent) &&
              identity_factor(steps, factor, identity, x, sign) && gcd(steps, value, value, factor);
    mpz_clear(factor);
    return ok;
}

static bool call_aurifeuillian_l(struct steps *steps, mpz_t value, mpz_t *arguments) {
    return aurifeuillian(steps, value, arguments, '-');
}

static bool call_aurifeuillian_m(struct steps *steps, mpz_t value, mpz_t *arguments) {
    return aurifeuillian(steps, value, arguments, '+');
}

const struct number_function number_functions[] = {
    {"Phi", 2, call_cyclotomic},
    {"PhiL", 2, call_aurifeuillian_l},
    {"PhiM", 2, call_aurifeuillian_m},
    {"GCD", 2, call_gcd},
    {"U", 3, call_lucas},
    {"primU", 3, call_primitive},
    {NULL},
};
