#include "kernels/ecm/finish.h"

#include <stdbool.h>

static void multiply(mpz_t result, mpz_srcptr a, mpz_srcptr b, mpz_srcptr n) {
    mpz_mul(result, a, b);
    mpz_tdiv_r(result, result, n);
}

static void store(mp_limb_t *limbs, mp_size_t size, mpz_srcptr value) {
    for (mp_size_t i = 0; i < size; i++)
        limbs[i] = mpz_getlimbn(value, i);
}

static enum ecm_outcome finish_one(mpz_srcptr n, mp_limb_t *point, mp_size_t size) {
    mpz_t view, factor, cofactor, x;
    mpz_inits(factor, cofactor, x, NULL);
    mpz_srcptr z = mpz_roinit_n(view, point + size, size);
    mpz_gcd(factor, z, n);
    mpz_divexact(cofactor, n, factor);
    enum ecm_outcome outcome = mpz_cmp_ui(factor, 1) == 0 ? ECM_RESIDUE : ECM_FACTOR;
    if (mpz_cmp(factor, n) == 0) {
        outcome = ECM_WHOLE;
    } else if (mpz_invert(x, z, cofactor)) {
        multiply(x, x, mpz_roinit_n(view, point, size), cofactor);
    } else {
        outcome = ECM_FACTOR_ALONE;
        mpz_set_ui(x, 0);
    }
    store(point, size, x);
    store(point + size, size, factor);
    mpz_clears(factor, cofactor, x, NULL);
    return outcome;
}

// Montgomery's trick: one inversion, and four products a curve. Fails if a curve has a factor.
static bool finish_together(mpz_srcptr n, mp_limb_t *points, mp_size_t size, size_t count) {
    mpz_t scaled[ECM_FINISH_MAX], running, view;
    mpz_init_set_ui(running, 1);
    for (size_t i = 0; i < count; i++) {
        const mp_limb_t *point = points + 2 * size * (mp_size_t)i;
        mpz_init(scaled[i]); // X, times every earlier Z.
        multiply(scaled[i], running, mpz_roinit_n(view, point, size), n);
        multiply(running, running, mpz_roinit_n(view, point + size, size), n);
    }
    bool inverted = mpz_invert(running, running, n);
    for (size_t i = count; i-- > 0; mpz_clear(scaled[i])) {
        if (!inverted)
            continue;
        mp_limb_t *point = points + 2 * size * (mp_size_t)i;
        multiply(scaled[i], scaled[i], running, n);
        multiply(running, running, mpz_roinit_n(view, point + size, size), n);
        store(point, size, scaled[i]);
        mpn_zero(point + size, size);
        point[size] = 1;
    }
    mpz_clear(running);
    return inverted;
}

void ecm_finish(mpz_srcptr n, mp_limb_t *points, mp_size_t size, size_t count,
                enum ecm_outcome *outcomes) {
    bool together = finish_together(n, points, size, count);
    for (size_t i = 0; i < count; i++)
        outcomes[i] =
            together ? ECM_RESIDUE : finish_one(n, points + 2 * size * (mp_size_t)i, size);
}
