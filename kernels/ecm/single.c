#include "kernels/ecm/single.h"

#include <sys/param.h>

#include "kernels/ecm/curve.h"
#include "kernels/ecm/primes.h"
#include "kernels/ecm/stage2.h"

// The whole exponent can take gigabytes. So only the part up to this B1 is made, and the rest goes
// in a prime at a time, which takes 10 products a bit rather than 8.
enum { EXPONENT_B1_MAX = 1000000 };

enum { STRETCH_BITS = 1024, SLICE = 4096, SIEVE_SPAN = 1 << 15 };
enum { POINT = ECM_FIRST_FREE_SLOT, LOW = POINT + 2, HIGH = LOW + 2 };

struct single {
    struct ecm_curve curve;
    struct ecm_stage2 stage2;
    mp_limb_t *table;
    ecm_wanted *wanted;
    void *context;
};

static bool is_wanted(const struct single *single) {
    return !single->wanted || single->wanted(single->context);
}

static bool climb(struct single *single, uint64_t b1) {
    mpz_t exponent;
    mpz_init(exponent);
    bool made = ecm_exponent_make(exponent, b1, single->wanted, single->context);
    uint64_t left = mpz_sizeinbase(exponent, 2);
    while (made && left > 0 && is_wanted(single)) {
        struct ecm_stretch stretch = ecm_next_stretch(mpz_limbs_read(exponent), left, STRETCH_BITS);
        ecm_curve_climb(&single->curve, stretch);
        left -= stretch.high - stretch.low;
    }
    mpz_clear(exponent);
    return left == 0;
}

static bool execute(struct single *single) {
    const struct ecm_program *program = &single->stage2.program;
    for (size_t done = 0; done < program->count; done += SLICE) {
        if (!is_wanted(single))
            return false;
        ecm_curve_execute(&single->curve, single->table,
                          (struct ecm_slice){program->instructions + done,
                                             (uint32_t)MIN(program->count - done, SLICE)});
    }
    return true;
}

// Multiplies the point by the power of this prime that the exponent left out.
static bool multiply_by_prime(struct single *single, uint64_t prime) {
    static const struct ecm_slots point = {POINT, POINT + 1};
    static const struct ecm_slots multiples[] = {{LOW, LOW + 1}, {HIGH, HIGH + 1}};
    struct ecm_program *program = &single->stage2.program;
    uint64_t power = ecm_largest_power(prime, single->stage2.plan.bounds.b1) /
                     ecm_largest_power(prime, EXPONENT_B1_MAX);
    if (power == 1)
        return true;
    program->count = 0;
    ecm_emit_import(program, point);
    ecm_emit_ladder(program, multiples, point, power);
    ecm_emit(program, ECM_LOAD, multiples[0].x);
    ecm_emit(program, ECM_EXPORT, ECM_POINT_X);
    ecm_emit(program, ECM_LOAD, multiples[0].z);
    ecm_emit(program, ECM_EXPORT, ECM_POINT_Z);
    return execute(single);
}

static bool run_stage1(struct single *single, uint64_t b1) {
    if (b1 <= EXPONENT_B1_MAX)
        return climb(single, b1);
    bool ran = climb(single, EXPONENT_B1_MAX) && multiply_by_prime(single, 2);
    for (uint64_t first = 3; ran && first <= b1; first += SIEVE_SPAN) {
        bool composite[SIEVE_SPAN / 2];
        uint64_t end = MIN(first + SIEVE_SPAN, b1 + 1);
        ecm_sieve(composite, first, end);
        for (uint64_t odd = first; ran && odd < end; odd += 2)
            ran = composite[(odd - first) / 2] || multiply_by_prime(single, odd);
    }
    return ran;
}

static bool run_stage2(struct single *single) {
    for (uint64_t segment = 0; segment < single->stage2.plan.segments; segment++) {
        ecm_stage2_write(&single->stage2, segment, segment == 0);
        if (!execute(single))
            return false;
    }
    return true;
}

static void finish(const struct single *single, mpz_srcptr n, struct ecm_result *result) {
    mp_size_t size = single->curve.size;
    mp_limb_t point[2 * ECM_LIMBS_MAX], product[2 * ECM_LIMBS_MAX] = {1};
    mpn_copyi(point, single->curve.points[0].x, size);
    mpn_copyi(point + size, single->curve.points[0].z, size);
    ecm_finish(n, point, size, 1, &result->outcome);
    if (single->stage2.plan.segments) {
        mpn_copyi(product, single->curve.points[1].x, size);
        ecm_finish_stage2(n, point, product, size, 1);
    }
    mpz_t view;
    mpz_set(result->x, mpz_roinit_n(view, point, size));
    mpz_set(result->factor, mpz_roinit_n(view, point + size, size));
    mpz_set(result->factor2, mpz_roinit_n(view, product, size));
}

bool ecm_run_single(mpz_srcptr n, uint32_t sigma, struct ecm_bounds bounds, ecm_wanted *wanted,
                    void *context, struct ecm_result *result) {
    struct single single = {.wanted = wanted, .context = context};
    ecm_curve_init(&single.curve, n, sigma);
    ecm_stage2_init(&single.stage2, bounds);
    mpz_t table;
    mpz_init(table);
    single.table =
        mpz_limbs_write(table, MAX(single.stage2.plan.slots, ECM_FIXED_SLOTS) * single.curve.size);
    bool ran = run_stage1(&single, bounds.b1) && run_stage2(&single);
    if (ran)
        finish(&single, n, result);
    mpz_clear(table);
    ecm_stage2_destroy(&single.stage2);
    return ran;
}
