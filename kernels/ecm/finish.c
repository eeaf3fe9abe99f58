// Montgomery's trick gives every curve's X / Z for one inversion, and four products a curve. That
// holds modulo the part of N in which no curve has found a prime. The other part is mostly 1 or
// small, and each curve is finished modulo that by itself.
#include "kernels/ecm/finish.h"

// N = found * rest, with no prime in both.
struct split {
    mpz_t found, rest;
    mpz_t rest_inverse; // Modulo `found`.
};

// Moves every power of each prime that divides `witness` out of `rest`, and into `found`.
static void take_primes(mpz_t found, mpz_t rest, mpz_srcptr witness) {
    mpz_t common;
    mpz_init(common);
    mpz_set_ui(found, 1);
    for (mpz_gcd(common, witness, rest); mpz_cmp_ui(common, 1) > 0; mpz_gcd(common, common, rest)) {
        mpz_divexact(rest, rest, common);
        mpz_mul(found, found, common);
    }
    mpz_clear(common);
}

static void split_init(struct split *split, mpz_srcptr n, mpz_srcptr every_z) {
    mpz_inits(split->found, split->rest_inverse, NULL);
    mpz_init_set(split->rest, n);
    take_primes(split->found, split->rest, every_z);
    mpz_invert(split->rest_inverse, split->rest, split->found);
}

static void multiply(mpz_t result, mpz_srcptr a, mpz_srcptr b, mpz_srcptr modulus) {
    mpz_mul(result, a, b);
    mpz_mod(result, result, modulus);
}

// Takes x modulo the rest, and extends it by the Chinese remainder theorem.
static enum ecm_outcome finish_found(const struct split *split, mpz_srcptr point_x,
                                     mpz_srcptr point_z, mpz_t x, mpz_t factor) {
    mpz_t left, part;
    mpz_inits(left, part, NULL);
    mpz_gcd(factor, point_z, split->found);
    mpz_divexact(left, split->found, factor);
    enum ecm_outcome outcome = mpz_cmp_ui(factor, 1) == 0 ? ECM_RESIDUE : ECM_FACTOR;
    if (mpz_cmp_ui(left, 1) == 0) {
        outcome = mpz_cmp_ui(split->rest, 1) == 0 ? ECM_WHOLE : ECM_FACTOR;
    } else if (mpz_invert(part, point_z, left)) {
        mpz_mul(part, part, point_x);
        mpz_sub(part, part, x);
        multiply(part, part, split->rest_inverse, left);
        mpz_addmul(x, part, split->rest);
    } else {
        outcome = ECM_FACTOR_ALONE;
        mpz_set_ui(x, 0);
    }
    mpz_clears(left, part, NULL);
    return outcome;
}

void ecm_store_limbs(mp_limb_t *limbs, mp_size_t size, mpz_srcptr value) {
    for (mp_size_t i = 0; i < size; i++)
        limbs[i] = mpz_getlimbn(value, i);
}

void ecm_finish(mpz_srcptr n, mp_limb_t *points, mp_size_t size, size_t count,
                enum ecm_outcome *outcomes) {
    mpz_t x[ECM_FINISH_MAX], views[ECM_FINISH_MAX][2], running, factor;
    mpz_init_set_ui(running, 1);
    mpz_init_set_ui(factor, 1);
    for (size_t i = 0; i < count; i++) {
        const mp_limb_t *point = points + 2 * size * (mp_size_t)i;
        mpz_init(x[i]); // For now X, times every earlier Z.
        multiply(x[i], running, mpz_roinit_n(views[i][0], point, size), n);
        multiply(running, running, mpz_roinit_n(views[i][1], point + size, size), n);
    }
    struct split split;
    split_init(&split, n, running);
    mpz_invert(running, running, split.rest);
    for (size_t i = count; i-- > 0; mpz_clear(x[i])) {
        multiply(x[i], x[i], running, split.rest);
        multiply(running, running, views[i][1], split.rest);
        outcomes[i] = mpz_cmp_ui(split.found, 1) == 0
                          ? ECM_RESIDUE
                          : finish_found(&split, views[i][0], views[i][1], x[i], factor);
        ecm_store_limbs(points + 2 * size * (mp_size_t)i, size, x[i]);
        ecm_store_limbs(points + 2 * size * (mp_size_t)i + size, size, factor);
    }
    mpz_clears(running, factor, split.found, split.rest, split.rest_inverse, NULL);
}

// How often a prime divides a product depends on where the curve was taken up again, so only
// whether it does may count. One long gcd serves all the curves, as it is mostly 1.
void ecm_finish_stage2(mpz_srcptr n, const mp_limb_t *points, mp_limb_t *products, mp_size_t size,
                       size_t count) {
    mp_size_t end = 2 * size * (mp_size_t)count;
    mpz_t common, own, rest, factor2, view;
    mpz_inits(own, rest, factor2, NULL);
    mpz_init_set_ui(common, 1);
    for (mp_size_t at = 0; at < end; at += 2 * size)
        multiply(common, common, mpz_roinit_n(view, products + at, size), n);
    mpz_gcd(common, common, n);
    for (mp_size_t at = 0; at < end; at += 2 * size) {
        mpz_gcd(own, common, mpz_roinit_n(view, products + at, size));
        mpz_divexact(rest, n, mpz_roinit_n(view, points + at + size, size));
        take_primes(factor2, rest, own);
        ecm_store_limbs(products + at, size, factor2);
    }
    mpz_clears(common, own, rest, factor2, NULL);
}
