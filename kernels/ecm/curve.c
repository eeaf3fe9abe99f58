#include "kernels/ecm/curve.h"

_Static_assert(GMP_NUMB_BITS == 64, "a limb must have 64 bits");

typedef mp_limb_t number[ECM_LIMBS_MAX];

// For a value below 2N, whose top bit may be in `carry`.
static void settle(const struct ecm_curve *curve, mp_limb_t *value, mp_limb_t carry) {
    if (carry || mpn_cmp(value, curve->n, curve->size) >= 0)
        mpn_sub_n(value, value, curve->n, curve->size);
}

static void add(const struct ecm_curve *curve, number sum, const number a, const number b) {
    settle(curve, sum, mpn_add_n(sum, a, b, curve->size));
}

static void subtract(const struct ecm_curve *curve, number rest, const number a, const number b) {
    if (mpn_sub_n(rest, a, b, curve->size))
        mpn_add_n(rest, rest, curve->n, curve->size);
}

// Montgomery's product. Each row's carry waits in the limb that the row has cleared.
static void multiply(const struct ecm_curve *curve, number result, const number a, const number b) {
    mp_size_t size = curve->size;
    mp_limb_t product[2 * ECM_LIMBS_MAX];
    if (a == b)
        mpn_sqr(product, a, size);
    else
        mpn_mul_n(product, a, b, size);
    for (mp_limb_t *row = product; row < product + size; row++)
        *row = mpn_addmul_1(row, curve->n, size, *row * curve->inverse);
    settle(curve, result, mpn_add_n(result, product + size, product, size));
}

// d is sigma / 2^32, or sigma 2^32 / 2^64: one row of a product and one of its reduction.
static void multiply_by_d(const struct ecm_curve *curve, number result, const number a) {
    mp_size_t size = curve->size;
    mp_limb_t row[ECM_LIMBS_MAX + 1];
    mp_limb_t top = mpn_mul_1(row, a, size, (mp_limb_t)curve->sigma << 32);
    row[size] = top + mpn_addmul_1(row, curve->n, size, row[0] * curve->inverse);
    mpn_copyi(result, row + 1, size);
    settle(curve, result, row[size] < top);
}

// Doubles one point, and adds it to the other. They differ by P = (2 : 1).
static void step(const struct ecm_curve *curve, struct ecm_point *one, struct ecm_point *other) {
    number f, g, u, v, k;
    add(curve, f, one->x, one->z);
    subtract(curve, g, one->x, one->z);
    add(curve, u, other->x, other->z);
    subtract(curve, v, other->x, other->z);
    multiply(curve, u, u, g);
    multiply(curve, v, v, f);
    multiply(curve, f, f, f);
    multiply(curve, g, g, g);

    multiply(curve, one->x, f, g);
    subtract(curve, k, f, g);
    multiply_by_d(curve, f, k);
    add(curve, f, f, g);
    multiply(curve, one->z, k, f);

    add(curve, k, u, v);
    multiply(curve, other->x, k, k);
    subtract(curve, k, u, v);
    multiply(curve, k, k, k);
    add(curve, other->z, k, k);
}

void ecm_curve_init(struct ecm_curve *curve, mpz_srcptr n, uint32_t sigma) {
    *curve = (struct ecm_curve){
        .n = mpz_limbs_read(n),
        .size = (mp_size_t)mpz_size(n),
        .inverse = ecm_negated_inverse(mpz_getlimbn(n, 0)),
        .sigma = sigma,
        .points = {{.x = {1}, .z = {0}}, {.x = {2}, .z = {1}}},
    };
}

struct ecm_stretch ecm_next_stretch(const mp_limb_t *exponent, uint64_t bits_left, uint32_t most) {
    uint64_t base = (bits_left - 1) / ECM_PIECE_BITS * ECM_PIECE_BITS;
    uint32_t high = (uint32_t)(bits_left - base);
    return (struct ecm_stretch){exponent + base / GMP_NUMB_BITS, high > most ? high - most : 0,
                                high};
}

void ecm_curve_climb(struct ecm_curve *curve, struct ecm_stretch stretch) {
    for (uint32_t place = stretch.high; place-- > stretch.low;) {
        mp_limb_t bit = stretch.piece[place / GMP_NUMB_BITS] >> place % GMP_NUMB_BITS & 1;
        step(curve, &curve->points[bit], &curve->points[!bit]);
    }
}

static mp_limb_t *ladder_number(struct ecm_curve *curve, enum ecm_ladder_number which) {
    struct ecm_point *point = &curve->points[which / 2];
    return which % 2 ? point->z : point->x;
}

void ecm_curve_execute(struct ecm_curve *curve, mp_limb_t *table, struct ecm_slice slice) {
    mp_size_t size = curve->size;
    mp_limb_t *r = ladder_number(curve, ECM_REGISTER);
    number difference;
    for (uint32_t i = 0; i < slice.count; i++) {
        struct ecm_instruction instruction = slice.instructions[i];
        mp_limb_t *operand = table + instruction.a * size;
        switch ((enum ecm_operation)instruction.operation) {
        case ECM_MULTIPLY:
            subtract(curve, difference, operand, table + instruction.b * size);
            multiply(curve, r, r, difference);
            break;
        case ECM_LOAD:
            mpn_copyi(r, operand, size);
            break;
        case ECM_STORE:
            mpn_copyi(operand, r, size);
            break;
        case ECM_ADD:
            add(curve, r, r, operand);
            break;
        case ECM_SUBTRACT:
            subtract(curve, r, r, operand);
            break;
        case ECM_SCALE:
            multiply_by_d(curve, r, r);
            break;
        case ECM_IMPORT:
            mpn_copyi(r, ladder_number(curve, instruction.a), size);
            break;
        case ECM_EXPORT:
            mpn_copyi(ladder_number(curve, instruction.a), r, size);
            break;
        }
    }
}
