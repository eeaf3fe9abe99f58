// One curve on GMP's limbs: stage 1's ladder, and stage 2's instructions.
#pragma once

#include <gmp.h>

#include "kernels/ecm/program.h"
#include "kernels/ecm/widths.h"

enum { ECM_PIECE_BITS = 1 << 20, ECM_LIMBS_MAX = ECM_BITS_MAX / GMP_NUMB_BITS };

// Bits `high` - 1 down to `low` of a piece of the exponent. A piece is ECM_PIECE_BITS long, or
// shorter at the top.
struct ecm_stretch {
    const mp_limb_t *piece;
    uint32_t low, high;
};

// The next `most` of an exponent's low `bits_left`, or fewer where a piece ends.
struct ecm_stretch ecm_next_stretch(const mp_limb_t *exponent, uint64_t bits_left, uint32_t most);

// Coordinates are below N. They are never put into Montgomery's form, as each step scales a point's
// X and Z alike.
struct ecm_point {
    mp_limb_t x[ECM_LIMBS_MAX], z[ECM_LIMBS_MAX];
};

struct ecm_curve {
    const mp_limb_t *n;
    mp_size_t size;
    mp_limb_t inverse; // -1 / N, modulo a limb.
    uint32_t sigma;
    struct ecm_point points[2]; // L and H, the ladder's low and high points.
};

// Begins at (L, H) = (0, P), so every bit of the exponent is a step. N must outlast the curve.
void ecm_curve_init(struct ecm_curve *curve, mpz_srcptr n, uint32_t sigma);

void ecm_curve_climb(struct ecm_curve *curve, struct ecm_stretch stretch);

// Each of the table's slots has the curve's `size` limbs.
void ecm_curve_execute(struct ecm_curve *curve, mp_limb_t *table, struct ecm_slice slice);

// -1 / odd, modulo a limb.
static inline mp_limb_t ecm_negated_inverse(mp_limb_t odd) {
    mp_limb_t inverse = odd; // Right in 3 bits, and Newton's step doubles that.
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    return -inverse;
}
