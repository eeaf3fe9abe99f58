// Stage 1 in the factoring engine.
#include "common/memory.h"
#include "kernels/ecm/single.h"
#include "tests/unit/ecm_engine.h"
#include "tests/unit/vectors.h"

static mpz_t n, x, factor, expected_x, expected_factor;

static enum ecm_outcome run_curve(uint32_t sigma, uint64_t b1) {
    struct ecm_batch *batch = complete((struct ecm_bounds){b1}, &(struct ecm_run){n, sigma, 1}, 1);
    enum ecm_outcome outcome = ecm_batch_result(batch, 0, 0, x, factor);
    ecm_batch_free(batch);
    return outcome;
}

static void assert_number(mpz_srcptr number, const char *text) {
    assert_int_equal(mpz_set_str(expected_x, text, 0), 0);
    assert_same_number(number, expected_x);
}

// By the textbook's formulas for y^2 = x^3 + A x^2 + x, which share no code with the engine's:
//   2 (X : Z) = ((X^2 - Z^2)^2 : 4 X Z (X^2 + A X Z + Z^2))
//   (X : Z) + (U : W) = ((X U - Z W)^2 : 2 (X W - Z U)^2), if they differ by (2 : 1)
static void step_plainly(mpz_t one[2], mpz_t other[2], mpz_srcptr a, mpz_srcptr modulus) {
    mpz_t s, t;
    mpz_inits(s, t, NULL);
    mpz_mul(s, one[0], other[0]), mpz_submul(s, one[1], other[1]);
    mpz_mul(t, one[0], other[1]), mpz_submul(t, one[1], other[0]);
    mpz_mul(other[0], s, s);
    mpz_mul(other[1], t, t), mpz_mul_ui(other[1], other[1], 2);

    mpz_mul(s, one[0], one[1]);
    mpz_mul(t, one[0], one[0]), mpz_addmul(t, one[1], one[1]), mpz_addmul(t, s, a);
    mpz_mul(one[0], one[0], one[0]), mpz_submul(one[0], one[1], one[1]);
    mpz_mul(one[0], one[0], one[0]);
    mpz_mul(one[1], s, t), mpz_mul_ui(one[1], one[1], 4);
    for (int i = 0; i < 2; i++)
        mpz_mod(one[i], one[i], modulus), mpz_mod(other[i], other[i], modulus);
    mpz_clears(s, t, NULL);
}

// Sets expected_x and expected_factor.
static enum ecm_outcome expect_of_point(mpz_srcptr point_x, mpz_srcptr point_z,
                                        mpz_srcptr modulus) {
    mpz_t cofactor;
    mpz_init(cofactor);
    mpz_gcd(expected_factor, point_z, modulus);
    mpz_divexact(cofactor, modulus, expected_factor);
    bool whole = mpz_cmp_ui(cofactor, 1) == 0,
         has_x = !whole && mpz_invert(expected_x, point_z, cofactor);
    if (has_x)
        mpz_mul(expected_x, expected_x, point_x), mpz_mod(expected_x, expected_x, cofactor);
    else
        mpz_set_ui(expected_x, 0);
    mpz_clear(cofactor);
    if (!has_x)
        return whole ? ECM_WHOLE : ECM_FACTOR_ALONE;
    return mpz_cmp_ui(expected_factor, 1) == 0 ? ECM_RESIDUE : ECM_FACTOR;
}

static enum ecm_outcome expect_plainly(mpz_srcptr modulus, uint32_t sigma, unsigned b1) {
    mpz_t s, a, points[2][2];
    mpz_init_set_ui(s, 1), mpz_init_set_ui(a, UINT64_C(1) << 32);
    for (unsigned i = 2; i <= b1; i++)
        mpz_lcm_ui(s, s, i);
    mpz_invert(a, a, modulus), mpz_mul_ui(a, a, 4 * (uint64_t)sigma), mpz_sub_ui(a, a, 2);
    mpz_init_set_ui(points[0][0], 2), mpz_init_set_ui(points[0][1], 1);
    mpz_init_set_ui(points[1][0], 9), mpz_init_set_ui(points[1][1], 40);
    mpz_addmul_ui(points[1][1], a, 16);
    for (size_t i = mpz_sizeinbase(s, 2) - 1; i-- > 0;)
        step_plainly(points[mpz_tstbit(s, i)], points[!mpz_tstbit(s, i)], a, modulus);

    enum ecm_outcome outcome = expect_of_point(points[0][0], points[0][1], modulus);
    mpz_clears(s, a, points[0][0], points[0][1], points[1][0], points[1][1], NULL);
    return outcome;
}

// Checks every `stride`th curve of each run, and its last. Returns a bit for each outcome seen.
static unsigned assert_plain_results(unsigned b1, const struct ecm_run *runs, size_t count,
                                     uint32_t stride) {
    struct ecm_batch *batch = complete((struct ecm_bounds){b1}, runs, count);
    unsigned seen = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t curve = (runs[i].count - 1) % stride; curve < runs[i].count;
             curve += stride) {
            enum ecm_outcome outcome = ecm_batch_result(batch, i, curve, x, factor);
            assert_int_equal(outcome, expect_plainly(runs[i].n, runs[i].first_sigma + curve, b1));
            assert_same_number(factor, expected_factor);
            assert_same_number(x, expected_x);
            seen |= 1U << outcome;
        }
    }
    ecm_batch_free(batch);
    return seen;
}

static void check_edge_runs(const struct ecm_run *runs) {
    assert_plain_results(8, runs, EDGE_MODULI, 1);
}

static void briefly_numbers_at_the_edges_of_each_width_share_a_batch(void **state) {
    at_the_edges_of_each_width(check_edge_runs);
}

// Among them are singular curves, and primes whose powers divide N.
static void tiny_numbers_give_every_outcome(void **state) {
    enum { NUMBERS = 40 };
    mpz_t numbers[NUMBERS];
    struct ecm_run runs[NUMBERS];
    for (unsigned i = 0; i < NUMBERS; i++) {
        mpz_init_set_ui(numbers[i], 2 * i + 3);
        runs[i] = (struct ecm_run){numbers[i], ECM_SIGMA_MIN, 9};
    }
    unsigned seen = 0;
    for (unsigned b1 = ECM_B1_MIN; b1 <= 4; b1++)
        seen |= assert_plain_results(b1, runs, NUMBERS, 1);
    assert_int_equal(seen, 0xf);
    for (unsigned i = 0; i < NUMBERS; i++)
        mpz_clear(numbers[i]);
}

// On the CPU a wave is a few curves, so this gives one inversion its full share.
static void curves_that_share_an_inversion_keep_their_own_factors(void **state) {
    enum { SIZE = 4 };
    static const unsigned long primes[] = {3, 3, 5, 20959, 1000003};
    uint64_t seed = 1;
    mp_limb_t points[ECM_FINISH_MAX][2][SIZE] = {0}, before[ECM_FINISH_MAX][2][SIZE];
    mpz_set_ui(n, 0), mpz_setbit(n, 127), mpz_sub_ui(n, n, 1);
    for (size_t i = 0; i < COUNT_OF(primes); i++)
        mpz_mul_ui(n, n, primes[i]);
    for (size_t i = 0; i < ECM_FINISH_MAX; i++) {
        fill_random(&seed, (uint8_t *)points[i][0], sizeof points[i][0]);
        fill_random(&seed, (uint8_t *)points[i][1], sizeof points[i][1] / 2);
        for (size_t j = 0; j < COUNT_OF(primes); j++)
            mpn_mul_1(points[i][1], points[i][1], SIZE, i >> j & 1 ? primes[j] : 1);
    }
    memcpy(before, points, sizeof points);
    enum ecm_outcome outcomes[ECM_FINISH_MAX];
    ecm_finish(n, (mp_limb_t *)points, SIZE, ECM_FINISH_MAX, outcomes);
    for (size_t i = 0; i < ECM_FINISH_MAX; i++) {
        mpz_t views[4];
        assert_int_equal(outcomes[i],
                         expect_of_point(mpz_roinit_n(views[0], before[i][0], SIZE),
                                         mpz_roinit_n(views[1], before[i][1], SIZE), n));
        assert_same_number(mpz_roinit_n(views[2], points[i][0], SIZE), expected_x);
        assert_same_number(mpz_roinit_n(views[3], points[i][1], SIZE), expected_factor);
    }
}

// On a GPU, enough products are checked for several to take the reduction's rare branch.
static void more_curves_than_fill_the_device_take_turns(void **state) {
    for (size_t width = 0; width < ECM_WIDTHS; width++) {
        struct error error;
        struct ecm_capacity capacity;
        assert_succeeds(ecm_engine_prepare(engine, ecm_width_at(width), &capacity, &error));
        mpz_set_ui(n, 0), mpz_setbit(n, ecm_width_at(width)), mpz_sub_ui(n, n, 29);
        struct ecm_run runs[] = {{n, 1000, capacity.curves / 2 + 1}, {n, 5, capacity.curves + 1}};
        assert_plain_results(100, runs, COUNT_OF(runs), capacity.curves / 100 | 1);
    }
}

// These two are from `ecm -param 3 -save`. The exponent has 1,053,000 bits.
static void the_ladder_crosses_from_one_piece_of_the_exponent_to_the_next(void **state) {
    mpz_set_str(n, "0x7fffffffffffffffffffffffffffffff", 0);
    assert_int_equal(run_curve(7, 730000), ECM_RESIDUE);
    assert_number(x, "0x382a4fe267f5b06311f5e25c3f5807c9");
}

static void a_factor_comes_with_the_residue_for_its_cofactor(void **state) {
    mpz_set_ui(n, 0), mpz_setbit(n, 499), mpz_sub_ui(n, n, 1);
    assert_int_equal(run_curve(1000, 1000), ECM_FACTOR);
    assert_number(factor, "20959");
    assert_int_equal(mpz_fdiv_ui(x, 4294967291), 509573310);

    struct ecm_result alone;
    mpz_inits(alone.x, alone.factor, alone.factor2, NULL);
    assert_true(ecm_run_single(n, 1000, (struct ecm_bounds){1000}, NULL, NULL, &alone));
    assert_int_equal(alone.outcome, ECM_FACTOR);
    assert_same_number(alone.x, x);
    assert_same_number(alone.factor, factor);
    mpz_clears(alone.x, alone.factor, alone.factor2, NULL);
}

static void the_exponent_is_the_least_common_multiple(void **state) {
    mpz_set_ui(expected_x, 1);
    for (unsigned b1 = ECM_B1_MIN; b1 <= 3000; b1++) {
        mpz_lcm_ui(expected_x, expected_x, b1);
        assert_true(ecm_exponent_make(x, b1, NULL, NULL));
        assert_same_number(x, expected_x);
    }
    // A prime divides it once for each root of B1 that it does not exceed.
    mpz_set_ui(expected_x, 1);
    for (unsigned degree = 1; degree < 22; degree++) {
        mpz_set_ui(n, 3000000), mpz_root(n, n, degree), mpz_primorial_ui(n, mpz_get_ui(n));
        mpz_mul(expected_x, expected_x, n);
    }
    assert_true(ecm_exponent_make(x, 3000000, NULL, NULL));
    assert_true(mpz_cmp(x, expected_x) == 0);
}

static bool count_down(void *asks_left) {
    return --*(int *)asks_left > 0;
}

static void long_work_can_be_given_up(void **state) {
    mpz_set_ui(n, 1000003);
    assert_false(ecm_exponent_make(x, ECM_B1_MAX, count_down, &(int){3}));
    assert_false(ecm_run_single(n, 2, (struct ecm_bounds){100000}, count_down, &(int){100},
                                &(struct ecm_result){0}));

    struct error error;
    double busy = 0;
    for (int large = 1; large >= 0; large--) {
        struct ecm_run run = {n, 2, 1};
        struct ecm_batch *batch = ecm_batch_begin(
            engine, (struct ecm_bounds){large ? ECM_B1_MAX : 2000000}, &run, 1, &error);
        assert_succeeds(batch);
        do
            assert_succeeds(ecm_batch_advance(batch, &busy, &error));
        while (!large && ecm_batch_progress(batch) == 0);
        assert_succeeds(ecm_engine_check(engine, ecm_width_at(0), &error));
        assert_false(ecm_batch_done(batch));
        ecm_batch_free(batch);
    }
    assert_true(busy > 0);
}

static void assert_refused(uint64_t b1, const struct ecm_run *runs, size_t count, const char *why) {
    struct error error;
    assert_null(ecm_batch_begin(engine, (struct ecm_bounds){b1}, runs, count, &error));
    assert_contains(error.message, why);
}

static void what_is_beyond_the_limits_is_refused(void **state) {
    mpz_set_ui(n, 15);
    assert_refused(ECM_B1_MIN - 1, &(struct ecm_run){n, 2, 1}, 1, "B1");
    assert_refused(ECM_B1_MAX + 1, &(struct ecm_run){n, 2, 1}, 1, "B1");
    for (size_t i = 0; i < 2; i++) {
        struct error error;
        struct ecm_bounds bounds = {10, i ? 10 : ECM_B2_MAX + 1};
        assert_null(ecm_batch_begin(engine, bounds, &(struct ecm_run){n, 2, 1}, 1, &error));
        assert_contains(error.message, "B2");
    }
    assert_refused(10, NULL, 0, "must have curves");
    assert_refused(10, &(struct ecm_run){n, 2, 0}, 1, "must have curves");
    assert_refused(10, &(struct ecm_run){n, 1, 1}, 1, "sigmas");
    assert_refused(10, &(struct ecm_run){n, ECM_SIGMA_MAX, 2}, 1, "sigmas");
    mpz_set_ui(x, 1);
    assert_refused(10, &(struct ecm_run){x, 2, 1}, 1, "above 1");
    mpz_setbit(x, 256);
    assert_refused(10, (struct ecm_run[]){{n, 2, 1}, {x, 2, 1}}, 2, "not 256 and 384");
    mpz_setbit(x, ECM_BITS_MAX);
    assert_refused(10, &(struct ecm_run){x, 2, 1}, 1, "at most 2048");
    mpz_set_ui(x, 14);
    assert_refused(10, &(struct ecm_run){x, 2, 1}, 1, "odd");
}

static void check_curve(const cJSON *vector) {
    // A GPU is slow at a lone curve, and sigma = 1 is left out as it is on GMP-ECM's GPU.
    if ((device->multiprocessors && whole_of(vector, "b1") > 2000) ||
        whole_of(vector, "sigma") < ECM_SIGMA_MIN)
        return;
    mpz_set_str(n, text_of(vector, "n"), 10);
    bool residue = run_curve(whole_of(vector, "sigma"), whole_of(vector, "b1")) == ECM_RESIDUE;
    assert_number(residue ? x : factor, text_of(vector, residue ? "x" : "factor"));
}

static void check_range(const cJSON *vector) {
    mpz_set_str(n, text_of(vector, "n"), 10);
    struct ecm_run run = {n, whole_of(vector, "first_sigma"), whole_of(vector, "curves")};
    struct ecm_batch *batch = complete((struct ecm_bounds){whole_of(vector, "b1")}, &run, 1);
    const cJSON *factors = json_find(vector, "factors");
    mpz_t sum;
    mpz_init(sum);
    for (uint32_t i = 0; i < run.count; i++) {
        if (ecm_batch_result(batch, 0, i, x, factor) == ECM_RESIDUE)
            mpz_add(sum, sum, x);
        else
            assert_number(factor, text_of(factors, decimal_text(run.first_sigma + i).text));
    }
    mpz_mod(sum, sum, n);
    assert_number(sum, text_of(vector, "x_sum_mod_n"));
    mpz_clear(sum);
    ecm_batch_free(batch);
}

static void check_exponent(const cJSON *vector) {
    assert_true(ecm_exponent_make(x, whole_of(vector, "b1"), NULL, NULL));
    assert_int_equal(mpz_sizeinbase(x, 2), whole_of(vector, "bits"));
    assert_int_equal(mpz_fdiv_ui(x, 4294967291), whole_of(vector, "s_mod_4294967291"));
}

static void all_vectors_match(void **state) {
    cJSON *file = read_vectors("ecm.json");
    check_each(file, "stage1", check_curve);
    check_each(file, "ranges", check_range);
    check_each(file, "exponent", check_exponent);
    cJSON_Delete(file);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(briefly_numbers_at_the_edges_of_each_width_share_a_batch),
        cmocka_unit_test(tiny_numbers_give_every_outcome),
        cmocka_unit_test(curves_that_share_an_inversion_keep_their_own_factors),
        cmocka_unit_test(more_curves_than_fill_the_device_take_turns),
        cmocka_unit_test(the_ladder_crosses_from_one_piece_of_the_exponent_to_the_next),
        cmocka_unit_test(a_factor_comes_with_the_residue_for_its_cofactor),
        cmocka_unit_test(the_exponent_is_the_least_common_multiple),
        cmocka_unit_test(long_work_can_be_given_up),
        cmocka_unit_test(what_is_beyond_the_limits_is_refused),
        cmocka_unit_test(all_vectors_match),
    };
    if (!open_engine(argc, argv))
        return EXIT_FAILURE;
    mpz_inits(n, x, factor, expected_x, expected_factor, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mpz_clears(n, x, factor, expected_x, expected_factor, NULL);
    close_engine();
    return failures;
}
