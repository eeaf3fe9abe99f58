#include "worker/ecm/self_test.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"

enum { KNOWN_B1 = 30, KNOWN_CURVES = 2, SPEED_B1 = 300000 };

// Modulo this prime, the first of these two curves leaves stage 1 with a point of order 1,069, and
// the second with one of order 15,603.
enum { PLANTED_PRIME = 1000003, PLANTED_SIGMA = 20, KNOWN_B2 = 1100 };

#define KNOWN_MODULUS 4294967291U
#define WARM_UP_SECONDS 0.015
#define MEASURE_SECONDS 0.04

// Two numbers of each width: 2^width - below, with the last two sigmas, and 2 * 3^power + above,
// with the first two. `sum` adds the four residues that `ecm -param 3 -save` gives.
static const struct ecm_known_answer {
    unsigned below, power, above, sum;
} known_answers[ECM_WIDTHS] = {
    {15, 136, 11, 1751680961}, {3, 217, 47, 3680169528}, {29, 297, 31, 1395865372},
    {17, 459, 7, 1933554440},  {39, 620, 5, 3672360806}, {5, 943, 65, 683862097},
    {29, 1266, 1, 1900433353},
};

static void init_numbers(unsigned width, mpz_t full, mpz_t shorter) {
    const struct ecm_known_answer *known = &known_answers[ecm_width_index(width)];
    mpz_inits(full, shorter, NULL);
    mpz_setbit(full, width);
    mpz_sub_ui(full, full, known->below);
    mpz_ui_pow_ui(shorter, 3, known->power);
    mpz_mul_2exp(shorter, shorter, 1);
    mpz_add_ui(shorter, shorter, known->above);
}

// Checks the pair of runs that begins at `first`.
typedef bool pair_check(const struct ecm_batch *batch, size_t first);

static bool has_known_residues(const struct ecm_batch *batch, size_t first) {
    uint64_t sum = 0;
    mpz_t x, factor;
    mpz_inits(x, factor, NULL);
    for (size_t run = first; run < first + 2; run++)
        for (uint32_t curve = 0; curve < KNOWN_CURVES; curve++)
            if (ecm_batch_result(batch, run, curve, x, factor) == ECM_RESIDUE)
                sum += mpz_fdiv_ui(x, KNOWN_MODULUS);
    mpz_clears(x, factor, NULL);
    return sum % KNOWN_MODULUS == known_answers[ecm_width_index(batch->context.width)].sum;
}

static bool finds_planted_prime(const struct ecm_batch *batch, size_t first) {
    bool right = true;
    mpz_t factor2;
    mpz_init(factor2);
    for (size_t run = first; run < first + 2; run++) {
        for (uint32_t curve = 0; curve < KNOWN_CURVES; curve++) {
            ecm_batch_factor2(batch, run, curve, factor2);
            right &= (mpz_fdiv_ui(factor2, PLANTED_PRIME) == 0) == (curve == 0);
        }
    }
    mpz_clear(factor2);
    return right;
}

// On a GPU, the pair is repeated until every multiprocessor has a run.
static bool run_pair(const struct ecm_context *context, struct ecm_bounds bounds,
                     const struct ecm_run pair[2], pair_check *check, struct error *error) {
    size_t run_count =
        2 * MAX(howmany(MIN(context->config.grid, context->device->multiprocessors), 2), 1);
    struct ecm_run *runs = allocate(run_count * sizeof *runs);
    for (size_t i = 0; i < run_count; i++)
        runs[i] = pair[i % 2];
    struct ecm_batch *batch = ecm_batch_new(context, bounds, runs, run_count);
    free(runs);

    bool ran = true, right = true;
    for (double busy = 0; ran && !ecm_batch_done(batch);)
        ran = ecm_batch_advance(batch, &busy, error);
    for (size_t i = 0; ran && i < run_count; i += 2)
        right &= check(batch, i);
    ecm_batch_free(batch);
    context->device->faulty |= !right;
    return ran && (right || fail(error, "the %u-bit ecm kernel failed its known answer in stage %d",
                                 context->width, bounds.b2 ? 2 : 1));
}

// Makes the number an odd multiple of the prime, a little smaller.
static void plant_prime(mpz_t n) {
    mpz_sub_ui(n, n, mpz_fdiv_ui(n, 2UL * PLANTED_PRIME) + PLANTED_PRIME);
}

bool ecm_self_test_run(const struct ecm_context *context, struct error *error) {
    mpz_t full, shorter;
    init_numbers(context->width, full, shorter);
    struct ecm_run pair[] = {{full, ECM_SIGMA_MAX - KNOWN_CURVES + 1, KNOWN_CURVES},
                             {shorter, ECM_SIGMA_MIN, KNOWN_CURVES}};
    bool passed = run_pair(context, (struct ecm_bounds){KNOWN_B1}, pair, has_known_residues, error);

    plant_prime(full);
    plant_prime(shorter);
    pair[0].first_sigma = pair[1].first_sigma = PLANTED_SIGMA;
    passed = passed && run_pair(context, (struct ecm_bounds){KNOWN_B1, KNOWN_B2}, pair,
                                finds_planted_prime, error);
    mpz_clears(full, shorter, NULL);
    return passed;
}

static bool work_for(struct ecm_batch *batch, double seconds, double *busy, struct error *error) {
    for (*busy = 0; *busy < seconds && !ecm_batch_done(batch);)
        if (!ecm_batch_advance(batch, busy, error))
            return false;
    return true;
}

bool ecm_self_test_speed(const struct ecm_context *context, double *speed, struct error *error) {
    mpz_t full, shorter;
    init_numbers(context->width, full, shorter);
    struct ecm_run run = {full, ECM_SIGMA_MIN, context->config.grain};
    struct ecm_batch *batch = ecm_batch_new(context, (struct ecm_bounds){SPEED_B1}, &run, 1);
    mpz_clears(full, shorter, NULL);

    double busy;
    bool ran = work_for(batch, WARM_UP_SECONDS, &busy, error);
    double warm_steps = ecm_batch_steps(batch);
    ran = ran && work_for(batch, MEASURE_SECONDS, &busy, error);
    *speed = (ecm_batch_steps(batch) - warm_steps) / busy;
    ecm_batch_free(batch);
    return ran;
}
