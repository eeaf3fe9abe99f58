// The search by size of factor: which curves it plans, on what, and when it ends.
#include "tests/unit/ecm_farm.h"

#include "proto/ecm/effort.h"
#include "server/pool/ecm/search.h"

#define HARD "(2^107-1)*(2^127-1)"
#define WIDE "(2^521-1)*(2^607-1)"
#define P13 "1000000000039"
#define Q13 "1000000000061"

static void evaluate(const char *text, mpz_t value) {
    struct error error;
    mpz_init(value);
    assert_succeeds(number_parse(text, value, &error));
}

static void advance(struct fixture *fixture, struct scheduled_job *job) {
    ecm_search_advance(&fixture->scheduler, job, fixture->now);
}

// The last of the `count` numbers is `last`, and the others are HARD.
static struct scheduled_job *post(struct fixture *fixture, const char *last, uint32_t count,
                                  struct ecm_job_terms terms, uint32_t done_digits) {
    struct ecm_job record = {.id = ++fixture->now, .terms = terms};
    record.terms.search = true;
    record.terms.first_sigma = terms.first_sigma ? terms.first_sigma : SIGMA_MIN;
    record.terms.stop = terms.stop ? terms.stop : ECM_STOP_FACTORED;
    struct scheduled_job *job = scheduler_add_job(&fixture->scheduler, &record, count);
    mpz_t value;
    for (uint32_t i = 0; i < count; i++) {
        evaluate(i + 1 < count ? HARD : last, value);
        parts_add(&job->numbers[i].parts, value, 1, PRIMALITY_COMPOSITE)->done_digits = done_digits;
        scheduler_plan_first(&fixture->scheduler, &job->numbers[i], value);
        mpz_clear(value);
    }
    advance(fixture, job);
    return job;
}

static struct scheduled_job *post_one(struct fixture *fixture, const char *text, uint32_t digits,
                                      uint32_t done_digits) {
    return post(fixture, text, 1, (struct ecm_job_terms){.digits = digits}, done_digits);
}

// As if a curve had given this divisor, and the new parts had then been tested.
static void find(struct scheduled_number *number, const char *text) {
    mpz_t divisor;
    evaluate(text, divisor);
    scheduler_split(number, divisor);
    mpz_clear(divisor);
    for (size_t i = 0; i < number->parts.count; i++)
        scheduler_set_primality(number, number->parts.all[i].value,
                                number_is_prime(number->parts.all[i].value));
}

static void run_plans(struct fixture *fixture, struct scheduled_job *job) {
    for (struct scheduled_batch *batch; (batch = assign(fixture, GPU, 1000, 1));)
        run(fixture, batch, 1);
    advance(fixture, job);
}

static void assert_plan(const struct scheduled_number *number, uint32_t digits, const char *text) {
    assert_int_equal(number->plan.digits, digits);
    assert_true(number->plan.curves > 0);
    mpz_t modulus;
    evaluate(text, modulus);
    assert_int_equal(mpz_cmp(number->modulus, modulus), 0);
    mpz_clear(modulus);
}

static bool is_done(const struct fixture *fixture, const struct scheduled_job *job) {
    return scheduler_is_done(&fixture->scheduler, job, fixture->now);
}

static void it_climbs_by_five_digits_to_its_limit_with_fresh_sigmas(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post_one(fixture, HARD, 27, 12);
    const struct scheduled_number *number = job->numbers;
    static const uint32_t sizes[] = {15, 20, 25, 27};
    for (uint32_t i = 0, sigma = SIGMA_MIN; i < COUNT_OF(sizes); i++) {
        assert_false(is_done(fixture, job));
        assert_plan(number, sizes[i], HARD);
        assert_int_equal(number->plan.first_sigma, sigma);
        assert_true(number->plan.curves >= effort_curves(number->plan.bounds, sizes[i]));
        sigma += number->plan.curves;
        run_plans(fixture, job);
        assert_int_equal(number->parts.all[0].done_digits, sizes[i]);
    }
    assert_true(is_done(fixture, job));
    assert_int_equal(fixture->scheduler.curve_count, 0);
}

static void the_rest_of_a_size_is_run_on_the_cofactor(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post_one(fixture, P13 "*" HARD, 0, 20);
    struct scheduled_number *number = job->numbers;
    struct curve_plan first = number->plan;
    struct scheduled_batch *held = assign(fixture, OTHER_GPU, 7, 1);
    run(fixture, assign(fixture, GPU, 3, 1), 1);
    find(number, P13);
    advance(fixture, job);
    assert_plan(number, 25, P13 "*" HARD);
    assert_null(assign(fixture, GPU, 3, 1));

    run(fixture, held, 1);
    advance(fixture, job);
    assert_plan(number, 25, HARD);
    assert_int_equal(number->plan.curves, first.curves - 10);
    assert_int_equal(number->plan.first_sigma, first.first_sigma + first.curves);
    assert_true(bounds_are_same(number->plan.bounds, first.bounds));
    assert_true(scheduler_progress(&fixture->scheduler, job, fixture->now).progress > 0);

    find(number, "2^107-1");
    advance(fixture, job);
    assert_true(is_done(fixture, job));
}

static void a_composite_factor_is_split_from_the_least_size_up(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post_one(fixture, P13 "*" Q13 "*" HARD, 0, 20);
    struct scheduled_number *number = job->numbers;
    run(fixture, assign(fixture, GPU, 100000, 1), 1);
    find(number, P13 "*" Q13);
    advance(fixture, job);
    assert_plan(number, 10, P13 "*" Q13);
    for (int i = 0; i < 3; i++) { // No larger size suits a composite of 25 digits.
        run_plans(fixture, job);
        assert_plan(number, 15, P13 "*" Q13);
    }
    find(number, Q13);
    advance(fixture, job);
    assert_plan(number, 30, HARD);
}

static void bounds_that_find_all_the_primes_at_once_are_lowered(void **state) {
    struct fixture *fixture = *state;
    const char *text = "1000003*1000033*1000037*1000039*1000081*1000099*1000117*1000121*1000133";
    struct scheduled_job *job = post_one(fixture, text, 0, 20);
    assert_plan(job->numbers, 25, text);
    find(job->numbers, text);
    advance(fixture, job);
    assert_plan(job->numbers, 10, text);
}

static void a_composite_that_must_have_a_factor_within_the_limit_is_never_given_up(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *unsure = post_one(fixture, P13 "*" Q13, 12, 10);
    run_plans(fixture, unsure);
    assert_true(is_done(fixture, unsure));

    struct scheduled_job *sure = post_one(fixture, P13 "*" Q13, 13, 10);
    for (int i = 0; i < 3; i++)
        run_plans(fixture, sure);
    assert_plan(sure->numbers, 13, P13 "*" Q13);
    assert_false(is_done(fixture, sure));
}

static void a_number_ends_at_its_first_factor_if_the_job_says_so(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job =
        post(fixture, P13 "*" HARD, 2, (struct ecm_job_terms){.stop = ECM_STOP_FIRST}, 0);
    find(&job->numbers[1], P13);
    run_plans(fixture, job);
    assert_plan(&job->numbers[0], 15, HARD);
    assert_int_equal(job->numbers[1].plan.curves, 0);
}

static void numbers_climb_together_but_leave_a_declined_one_behind(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post(fixture, WIDE, 3, (struct ecm_job_terms){0}, 15);
    run(fixture, assign(fixture, GPU, 100000, 1), 1);
    advance(fixture, job);
    assert_plan(&job->numbers[0], 20, HARD);

    struct scheduled_batch *wide = assign(fixture, GPU, 100000, 1);
    advance(fixture, job);
    assert_plan(&job->numbers[0], 20, HARD);
    scheduler_decline(&fixture->scheduler, &wide->record, "too large", fixture->now);
    scheduler_drop(&fixture->scheduler, wide);
    advance(fixture, job);
    assert_plan(&job->numbers[0], 25, HARD);
    assert_plan(&job->numbers[2], 20, WIDE);
    assert_int_equal(assign(fixture, GPU, 100000, 1)->lease_count, 2);
}

static void a_size_is_planned_for_the_farm_until_a_worker_has_begun_it(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post(fixture, HARD, 2, (struct ecm_job_terms){0}, 30);
    assert_int_equal(job->numbers[1].plan.curves, effort_for(35, 1).curves);
    struct batch_request request = {
        .capacities = {{256, 30000}}, .capacity_count = 1, .stage2 = ECM_STAGE2_VERSION};
    assert_true(
        scheduler_learn(scheduler_worker(&fixture->scheduler, GPU), &request, fixture->now));
    ecm_search_reconsider(job);
    advance(fixture, job);
    assert_int_equal(job->numbers[1].plan.curves, effort_for(35, 15000).curves);
    assert_int_equal(job->numbers[1].plan.first_sigma, SIGMA_MIN);

    assert_non_null(assign(fixture, OTHER_GPU, 10, 1));
    ecm_search_reconsider(job);
    assert_true(!job->numbers[0].outdated && job->numbers[1].outdated);
}

static void a_size_takes_several_plans_where_curves_are_many_or_sigmas_end(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job =
        post(fixture, HARD, 1, (struct ecm_job_terms){.first_sigma = SIGMA_MAX - 4}, 20);
    assert_int_equal(job->numbers->plan.curves, 5);
    run_plans(fixture, job);
    assert_plan(job->numbers, 25, HARD);
    assert_int_equal(job->numbers->plan.first_sigma, SIGMA_MIN);
    assert_int_equal(job->numbers->plan.curves, job->numbers->plan.wanted - 5);

    job = post(fixture, HARD, ECM_JOB_NUMBERS_MAX, (struct ecm_job_terms){0}, 50);
    assert_int_equal(job->demand.open, ECM_JOB_CURVES_MAX);
    assert_true(job->numbers->plan.wanted > job->numbers->plan.curves);
}

static void a_dispute_keeps_its_plan(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post_one(fixture, HARD, 0, 0);
    struct dispute dispute = {curve_name_of(job->numbers, 0), {{OTHER_GPU, 1}, {CPU, 2}}};
    scheduler_add_dispute(&fixture->scheduler, &dispute);
    run_plans(fixture, job);
    assert_plan(job->numbers, 10, HARD);
    scheduler_drop_worker(&fixture->scheduler, CPU);
    advance(fixture, job);
    assert_plan(job->numbers, 15, HARD);
}

static void a_restart_finds_the_plans_that_a_factor_has_outdated(void **state) {
    struct scheduled_job *job = post(*state, P13 "*" HARD, 2, (struct ecm_job_terms){0}, 0);
    find(&job->numbers[1], P13);
    job->numbers[1].outdated = false;
    ecm_search_restore(job);
    assert_true(!job->numbers[0].outdated && job->numbers[1].outdated);
}

static void a_search_ends_if_it_was_stopped_before_its_last_primality_test(void **state) {
    struct scheduled_job *job = post_one(*state, P13 "*" Q13, 0, 0);
    mpz_t divisor;
    evaluate(P13, divisor);
    scheduler_split(job->numbers, divisor);
    mpz_clear(divisor);
    job->numbers->outdated = false;
    ecm_search_restore(job);
    find(job->numbers, P13);
    advance(*state, job);
    assert_true(is_done(*state, job));
}

static void a_composite_that_the_least_size_finds_is_not_ruled_out_by_it(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = post_one(fixture, P13 "*" Q13 "*" HARD, 10, 0);
    run(fixture, assign(fixture, GPU, 100000, 1), 1);
    find(job->numbers, P13 "*" Q13);
    advance(fixture, job);
    assert_plan(job->numbers, 10, P13 "*" Q13 "*" HARD);
    assert_int_equal(job->numbers->plan.before, 0);
    run_plans(fixture, job);
    assert_true(is_done(fixture, job));
}

static void searches_take_turns_and_hold_up_no_later_job(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *lower =
        post(fixture, HARD, 1, (struct ecm_job_terms){.priority = -1}, 20);
    struct scheduled_job *jobs[] = {post_one(fixture, HARD, 0, 40), post_one(fixture, HARD, 0, 25)};
    for (int i = 0; i < 6; i++) {
        struct scheduled_batch *batch = assign(fixture, GPU, 2, 1);
        assert_ptr_equal(batch->leases->number->job, jobs[i % 2]);
        run(fixture, batch, 1);
    }
    assert_false(lower->numbers->leased);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WITH_FIXTURE(it_climbs_by_five_digits_to_its_limit_with_fresh_sigmas),
        WITH_FIXTURE(the_rest_of_a_size_is_run_on_the_cofactor),
        WITH_FIXTURE(a_composite_factor_is_split_from_the_least_size_up),
        WITH_FIXTURE(bounds_that_find_all_the_primes_at_once_are_lowered),
        WITH_FIXTURE(a_composite_that_must_have_a_factor_within_the_limit_is_never_given_up),
        WITH_FIXTURE(a_number_ends_at_its_first_factor_if_the_job_says_so),
        WITH_FIXTURE(numbers_climb_together_but_leave_a_declined_one_behind),
        WITH_FIXTURE(a_size_is_planned_for_the_farm_until_a_worker_has_begun_it),
        WITH_FIXTURE(a_size_takes_several_plans_where_curves_are_many_or_sigmas_end),
        WITH_FIXTURE(a_dispute_keeps_its_plan),
        WITH_FIXTURE(a_restart_finds_the_plans_that_a_factor_has_outdated),
        WITH_FIXTURE(a_search_ends_if_it_was_stopped_before_its_last_primality_test),
        WITH_FIXTURE(a_composite_that_the_least_size_finds_is_not_ruled_out_by_it),
        WITH_FIXTURE(searches_take_turns_and_hold_up_no_later_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
