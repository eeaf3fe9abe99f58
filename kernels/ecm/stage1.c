#include "kernels/ecm/stage1.h"

#include "kernels/ecm/curve.h"

enum { STRETCH_BITS = 1024 };

static bool climb(struct ecm_curve *curve, mpz_srcptr exponent, ecm_wanted *wanted, void *context) {
    uint64_t left = mpz_sizeinbase(exponent, 2);
    while (left > 0 && (!wanted || wanted(context))) {
        struct ecm_stretch stretch = ecm_next_stretch(mpz_limbs_read(exponent), left, STRETCH_BITS);
        ecm_curve_climb(curve, stretch);
        left -= stretch.high - stretch.low;
    }
    return left == 0;
}

bool ecm_stage1(mpz_srcptr n, uint32_t sigma, uint64_t b1, ecm_wanted *wanted, void *context,
                struct ecm_result *result) {
    struct ecm_curve curve;
    ecm_curve_init(&curve, n, sigma);
    mpz_t exponent, view;
    mpz_init(exponent);
    bool climbed = ecm_exponent_make(exponent, b1, wanted, context) &&
                   climb(&curve, exponent, wanted, context);
    mpz_clear(exponent);
    if (!climbed)
        return false;

    mp_limb_t point[2 * ECM_LIMBS_MAX];
    mpn_copyi(point, curve.points[0].x, curve.size);
    mpn_copyi(point + curve.size, curve.points[0].z, curve.size);
    ecm_finish(n, point, curve.size, 1, &result->outcome);
    mpz_set(result->x, mpz_roinit_n(view, point, curve.size));
    mpz_set(result->factor, mpz_roinit_n(view, point + curve.size, curve.size));
    return true;
}
