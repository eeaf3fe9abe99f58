// Dickman's function, expected curves, and the choice of bounds. ecm_odds_test.c runs real curves.
#include "proto/ecm/effort.h"

#include <math.h>

#include "kernels/ecm/cost.h"
#include "proto/ecm/dickman.h"
#include "proto/ecm/job_request.h"
#include "tests/unit/testing.h"

#define assert_near(value, expected, tolerance)                                                    \
    assert_between((value) / (expected), 1 - (tolerance), 1 + (tolerance))

static const uint64_t FARMS[] = {1, 16, 16896, 1000000, UINT64_MAX};

static void rho_has_its_known_values(void **state) {
    struct dickman dickman;
    dickman_init(&dickman);
    assert_true(dickman_rho(&dickman, -0.1) == 0);
    assert_true(dickman_rho(&dickman, 0) == 1 && dickman_rho(&dickman, 1) == 1);
    assert_near(dickman_rho(&dickman, 1.001), 1 - log(1.001), 1e-12);
    assert_near(dickman_rho(&dickman, 2), 1 - log(2), 1e-12);
    assert_near(dickman_rho(&dickman, 10), 2.77017183772596e-11, 1e-12);
    assert_near(dickman_rho(&dickman, 20), 2.46178282876492e-29, 1e-12);
    assert_true(dickman_rho(&dickman, DICKMAN_U_MAX + 0.1) == 0);
}

static void rho_solves_its_equation(void **state) {
    struct dickman dickman;
    dickman_init(&dickman);
    for (int tenths = 11; tenths < 10 * DICKMAN_U_MAX; tenths++) {
        double u = tenths / 10.0, h = 1e-6;
        double slope = (dickman_rho(&dickman, u + h) - dickman_rho(&dickman, u - h)) / (2 * h);
        assert_near(-u * slope, dickman_rho(&dickman, u - 1), 1e-5);
    }
}

// As `ecm -v -power 1 -param 3 B1 B2` prints them, in version 7.0.5, for 35 to 50 digits.
static void expected_curves_agree_with_gmp_ecm(void **state) {
    static const struct {
        struct ecm_bounds bounds;
        double curves[4];
    } cases[] = {
        {{1000000, 0}, {17880, 221980, 3168483, 5.1e7}},
        {{1000000, 100000000}, {2073, 20870, 247876, 3398120}},
        {{3000000, 300000000}, {766, 5960, 54100, 561376}},
        {{11000000, 0}, {1683, 12398, 103007, 951342}},
        {{11000000, 1100000000}, {295, 1785, 12452, 98304}},
        {{43000000, 4300000000}, {132, 644, 3574, 22254}},
        {{260000000, 26000000000}, {57, 222, 966, 4668}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (unsigned size = 0; size < 4; size++)
            assert_near(effort_curves(cases[i].bounds, 35 + 5 * size), cases[i].curves[size], 0.03);
}

static void larger_factors_take_more_curves_and_stage_2_saves_some(void **state) {
    for (uint64_t b1 = B1_MIN; b1 <= B1_MAX; b1 *= 3) {
        struct ecm_bounds alone = {b1, 0}, both = {b1, effort_b2_for(b1)};
        for (unsigned digits = EFFORT_DIGITS_MIN; digits <= EFFORT_DIGITS_MAX; digits++) {
            assert_between(effort_curves(both, digits), 1, effort_curves(alone, digits));
            assert_true(effort_curves(both, digits) >= 0.999 * effort_curves(both, digits - 1));
        }
    }
}

static void the_extremes_are_one_curve_and_no_hope(void **state) {
    assert_true(effort_curves((struct ecm_bounds){B1_MIN, 0}, 1) == 1);
    assert_true(effort_curves((struct ecm_bounds){B1_MAX, ECM_B2_MAX}, 10) == 1);
    assert_near(effort_curves((struct ecm_bounds){100000, 1000000000}, 10), 1, 0.001);
    assert_true(isinf(effort_curves((struct ecm_bounds){B1_MIN, 0}, EFFORT_DIGITS_MAX)));
}

static bool has_two_digits(uint64_t number) {
    while (number >= 100 && number % 10 == 0)
        number /= 10;
    return number < 100;
}

static void assert_b2_is_sound(uint64_t b1) {
    uint64_t b2 = effort_b2_for(b1);
    assert_in_range(b2, b1 + 1, ECM_B2_MAX);
    assert_true(has_two_digits(b2));
}

static void every_b1_gets_a_round_b2_above_it(void **state) {
    for (uint64_t b1 = B1_MIN; b1 <= B1_MAX; b1 += 1 + b1 / 1000)
        assert_b2_is_sound(b1);
    assert_b2_is_sound(B1_MAX);
}

static double time_for(struct ecm_bounds bounds, unsigned digits, uint64_t parallel) {
    return ceil(effort_curves(bounds, digits) / (double)parallel) * ecm_cost(bounds);
}

static void no_other_bounds_are_much_quicker_for_one_curve_at_a_time(void **state) {
    for (unsigned digits = 15; digits <= EFFORT_DIGITS_MAX; digits += 5) {
        struct ecm_bounds chosen = effort_for(digits, 1).bounds;
        double time = time_for(chosen, digits, 1);
        for (uint64_t b1 = chosen.b1 / 4; b1 < chosen.b1 * 4; b1 += b1 / 4) {
            assert_true(time < time_for((struct ecm_bounds){b1, 0}, digits, 1));
            for (uint64_t b2 = 2 * b1; b2 < 2000 * b1; b2 += b2 / 2)
                assert_between(time / time_for((struct ecm_bounds){b1, b2}, digits, 1), 0, 1.06);
        }
    }
}

static void every_effort_is_a_valid_job_that_reaches_its_size(void **state) {
    for (size_t farm = 0; farm < sizeof FARMS / sizeof *FARMS; farm++) {
        for (unsigned digits = EFFORT_DIGITS_MIN; digits <= EFFORT_DIGITS_MAX; digits++) {
            struct effort effort = effort_for(digits, FARMS[farm]);
            assert_int_equal(effort.digits, digits);
            assert_in_range(effort.bounds.b1, B1_MIN, B1_MAX);
            assert_true(has_two_digits(effort.bounds.b1));
            assert_int_equal(effort.bounds.b2, effort_b2_for(effort.bounds.b1));
            assert_in_range(effort.curves, 1, ECM_JOB_CURVES_MAX);
            assert_int_equal(effort.curves, ceil(effort_curves(effort.bounds, digits)));
        }
    }
}

static void each_farm_is_quickest_with_its_own_effort(void **state) {
    enum { COUNT = sizeof FARMS / sizeof *FARMS };
    for (unsigned digits = EFFORT_DIGITS_MIN; digits <= EFFORT_DIGITS_MAX; digits++) {
        struct ecm_bounds chosen[COUNT];
        for (size_t farm = 0; farm < COUNT; farm++)
            chosen[farm] = effort_for(digits, FARMS[farm]).bounds;
        for (size_t farm = 0; farm < COUNT; farm++)
            for (size_t other = 0; other < COUNT; other++)
                assert_true(time_for(chosen[farm], digits, FARMS[farm]) <=
                            time_for(chosen[other], digits, FARMS[farm]));
    }
}

static void a_gpu_is_filled_with_many_short_curves(void **state) {
    struct effort alone = effort_for(30, 1), on_gpu = effort_for(30, 16896);
    assert_in_range(on_gpu.curves, 16896 / 2, 2 * 16896);
    assert_true(on_gpu.bounds.b1 < alone.bounds.b1 / 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rho_has_its_known_values),
        cmocka_unit_test(rho_solves_its_equation),
        cmocka_unit_test(expected_curves_agree_with_gmp_ecm),
        cmocka_unit_test(larger_factors_take_more_curves_and_stage_2_saves_some),
        cmocka_unit_test(the_extremes_are_one_curve_and_no_hope),
        cmocka_unit_test(every_b1_gets_a_round_b2_above_it),
        cmocka_unit_test(no_other_bounds_are_much_quicker_for_one_curve_at_a_time),
        cmocka_unit_test(every_effort_is_a_valid_job_that_reaches_its_size),
        cmocka_unit_test(each_farm_is_quickest_with_its_own_effort),
        cmocka_unit_test(a_gpu_is_filled_with_many_short_curves),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
