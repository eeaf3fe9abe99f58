#include "worker/ecm/self_test.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"

enum { KNOWN_B1 = 30, KNOWN_CURVES = 2, SPEED_B1 = 300000 };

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

static struct ecm_batch *begin(const struct ecm_context *context, uint64_t b1,
                               const struct ecm_run *runs, size_t run_count) {
    struct ecm_exponent *exponent = ecm_exponent_begin(b1);
    struct ecm_batch *batch = ecm_batch_new(context, exponent, runs, run_count);
    ecm_exponent_release(exponent);
    return batch;
}

// Adds up the residues of the pair of runs that begins at `first`.
static unsigned sum_results(const struct ecm_batch *batch, size_t first) {
    uint64_t sum = 0;
    mpz_t x, factor;
    mpz_inits(x, factor, NULL);
    for (size_t run = first; run < first + 2; run++)
        for (uint32_t curve = 0; curve < KNOWN_CURVES; curve++)
            if (ecm_batch_result(batch, run, curve, x, factor) == ECM_RESIDUE)
                sum += mpz_fdiv_ui(x, KNOWN_MODULUS);
    mpz_clears(x, factor, NULL);
    return (unsigned)(sum % KNOWN_MODULUS);
}

bool ecm_self_test_run(const struct ecm_context *context, struct error *error) {
    mpz_t full, shorter;
    init_numbers(context->width, full, shorter);
    // On a GPU, the pair is repeated until every multiprocessor has a run.
    size_t run_count =
        2 * MAX(howmany(MIN(context->config.grid, context->device->multiprocessors), 2), 1);
    struct ecm_run *runs = allocate(run_count * sizeof *runs);
    for (size_t i = 0; i < run_count; i += 2) {
        runs[i] = (struct ecm_run){full, ECM_SIGMA_MAX - KNOWN_CURVES + 1, KNOWN_CURVES};
        runs[i + 1] = (struct ecm_run){shorter, ECM_SIGMA_MIN, KNOWN_CURVES};
    }
    struct ecm_batch *batch = begin(context, KNOWN_B1, runs, run_count);
    free(runs);
    mpz_clears(full, shorter, NULL);

    bool ran = true, right = true;
    for (double busy = 0; ran && !ecm_batch_done(batch);)
        ran = ecm_batch_advance(batch, &busy, error);
    for (size_t i = 0; ran && i < run_count; i += 2)
        right &= sum_results(batch, i) == known_answers[ecm_width_index(context->width)].sum;
    ecm_batch_free(batch);
    context->device->faulty |= !right;
    return ran &&
           (right || fail(error, "the %u-bit ecm kernel failed its known answer", context->width));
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
    struct ecm_batch *batch = begin(context, SPEED_B1, &run, 1);
    mpz_clears(full, shorter, NULL);

    double busy;
    bool ran = work_for(batch, WARM_UP_SECONDS, &busy, error);
    double warm_steps = ecm_batch_steps(batch);
    ran = ran && work_for(batch, MEASURE_SECONDS, &busy, error);
    *speed = (ecm_batch_steps(batch) - warm_steps) / busy;
    ecm_batch_free(batch);
    return ran;
}
