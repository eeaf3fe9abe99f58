// The rules of factoring: parts, assignment, stragglers, checks, and the messages that carry them.
#include "tests/unit/ecm_farm.h"

enum { B1 = 50000 };

static const unsigned long primes[] = {3, 5, 7, 65537, 1000003, 4294967291};

// Multiplies a random power of each prime, up to those given, and leaves the powers that it took.
static void make_product(uint64_t *seed, unsigned powers[COUNT_OF(primes)], mpz_t product) {
    mpz_set_ui(product, 1);
    for (size_t i = 0; i < COUNT_OF(primes); i++) {
        powers[i] = (unsigned)(next_random(seed) % (powers[i] + 1));
        for (unsigned k = 0; k < powers[i]; k++)
            mpz_mul_ui(product, product, primes[i]);
    }
}

static void assert_refined(const struct parts *parts, const mpz_t number, const mpz_t divisor) {
    mpz_t product, rest, spare;
    mpz_init_set_ui(product, 1);
    mpz_init_set(rest, divisor);
    mpz_init(spare);
    for (const struct number_part *part = parts->all; part < parts->all + parts->count; part++) {
        assert_true(part->power > 0);
        assert_true(part == parts->all || mpz_cmp(part[-1].value, part->value) < 0);
        mpz_gcd(spare, product, part->value);
        assert_int_equal(mpz_cmp_ui(spare, 1), 0);
        mpz_pow_ui(spare, part->value, part->power);
        mpz_mul(product, product, spare);
        mpz_remove(rest, rest, part->value);
    }
    assert_int_equal(mpz_cmp(product, number), 0);
    assert_int_equal(mpz_cmp_ui(rest, 1), 0); // The divisor has no more to tell.
    mpz_clears(product, rest, spare, NULL);
}

static void parts_stay_coprime_and_use_all_that_divisors_tell(void **state) {
    uint64_t seed = 1;
    mpz_t number, divisor;
    mpz_inits(number, divisor, NULL);
    for (int round = 0; round < 500; round++) {
        unsigned powers[] = {7, 4, 4, 2, 2, 1}, taken[COUNT_OF(primes)];
        make_product(&seed, powers, number);
        mpz_mul_ui(number, number, 11);
        struct parts parts = {0};
        parts_add(&parts, number, 1, PRIMALITY_COMPOSITE);
        for (int i = 0; i < 6; i++) {
            memcpy(taken, powers, sizeof taken);
            make_product(&seed, taken, divisor);
            parts_refine(&parts, divisor);
            assert_refined(&parts, number, divisor);
            assert_false(parts_refine(&parts, divisor));
        }
        parts_destroy(&parts);
    }
    mpz_clears(number, divisor, NULL);
}

static struct scheduled_job *add_job(struct fixture *fixture, uint32_t numbers, uint32_t curves,
                                     uint32_t check_percent) {
    struct ecm_job record = {
        .id = ++fixture->now,
        .terms = {.bounds.b1 = B1, .curves = curves, .first_sigma = 2},
        .check_millionths = check_percent * 10000,
        .salt = (uint64_t)fixture->now,
    };
    struct scheduled_job *job = scheduler_add_job(&fixture->scheduler, &record, numbers);
    mpz_t value;
    mpz_init(value);
    mpz_ui_pow_ui(value, 3, 300);
    for (struct scheduled_number *number = job->numbers; number < job->numbers + numbers;
         number++) {
        parts_add(&number->parts, value, 1, PRIMALITY_COMPOSITE);
        scheduler_plan_first(&fixture->scheduler, number, value);
    }
    mpz_clear(value);
    return job;
}

static void a_straggler_is_overtaken_only_by_one_who_would_end_well_before_it(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = add_job(fixture, 1, 1000, 0);
    struct scheduled_batch *slow = assign(fixture, GPU, 1000, 1);
    fixture->now += 5 * SECOND;
    scheduler_advance(&fixture->scheduler, slow, 0.5, fixture->now);
    assert_null(assign(fixture, OTHER_GPU, 1000, 1));

    fixture->now += 55 * SECOND;
    scheduler_advance(&fixture->scheduler, slow, 0.5, fixture->now);
    assert_null(assign(fixture, CPU, 4, 1));
    assert_false(scheduler_has_work_for(&fixture->scheduler, CPU, INT_MIN, fixture->now));
    assert_false(scheduler_has_work_for(&fixture->scheduler, GPU, INT_MIN, fixture->now));
    assert_false(scheduler_has_work_for(&fixture->scheduler, OTHER_GPU, 1, fixture->now));
    struct scheduled_batch *quick = assign(fixture, OTHER_GPU, 1000, 1);
    assert_int_equal(quick->curves, 1000);

    assert_true(scheduler_wants_batch(slow));
    run(fixture, quick, 1);
    assert_false(scheduler_wants_batch(slow));
    assert_true(scheduler_is_done(&fixture->scheduler, job, fixture->now));
}

static void making_the_exponent_makes_no_straggler(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = add_job(fixture, 1, 1000, 0);
    struct scheduled_batch *first = assign(fixture, GPU, 1000, 1);
    scheduler_advance(&fixture->scheduler, first, 0, fixture->now += 60 * SECOND);
    assert_null(assign(fixture, OTHER_GPU, 1000, 1));
    scheduler_advance(&fixture->scheduler, first, 0.01, fixture->now += SECOND);
    assert_null(assign(fixture, OTHER_GPU, 1000, 1));
    scheduler_advance(&fixture->scheduler, first, 0.25, fixture->now += SECOND);
    assert_between(scheduler_progress(&fixture->scheduler, job, fixture->now).seconds_left, 6, 6);
}

static void quick_curves_come_in_as_many_rounds_as_last_two_seconds(void **state) {
    struct fixture *fixture = *state;
    add_job(fixture, 1, 10000, 0);
    struct scheduled_batch *batch = assign(fixture, CPU, 4, 1000);
    assert_int_equal(batch->curves, 4);
    run(fixture, batch, 0.0625);
    assert_in_range((batch = assign(fixture, CPU, 4, 1000))->curves, 4 * 31, 4 * 32);
    assert_int_equal(assign(fixture, CPU, 4, 3)->curves, 12);
    run(fixture, batch, 100);
    assert_int_equal(assign(fixture, CPU, 4, 1000)->curves, 4);
}

static void checks_ride_along_and_a_slow_checker_is_not_waited_for_long(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = add_job(fixture, 2, 10000, 10);
    struct scheduled_batch *first = assign(fixture, GPU, 10000, 1),
                           *second = assign(fixture, OTHER_GPU, 20000, 1);
    uint32_t checks = second->curves - 10000;
    assert_in_range(checks, 900, 1100);
    run(fixture, second, 30);
    run(fixture, first, 0);
    assert_int_equal(job->numbers[0].curves.counts.checked, checks);

    scheduler_release_worker(&fixture->scheduler, GPU);
    assert_true(scheduler_is_done(&fixture->scheduler, job, fixture->now));
    int64_t last = fixture->now + (LEASE_SECONDS + 30) * SECOND;
    while (fixture->now < last) {
        run(fixture, assign(fixture, CPU, 4, 1), 1);
        assert_false(scheduler_is_done(&fixture->scheduler, job, fixture->now));
    }
    assert_true(scheduler_is_done(&fixture->scheduler, job, fixture->now + 1));
}

static void a_dispute_holds_up_its_workers_and_the_jobs_that_rest_on_them(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *checked = add_job(fixture, 1, 10, 100),
                         *trusting = add_job(fixture, 1, 10, 0);
    run(fixture, assign(fixture, GPU, 20, 1), 1);
    assert_true(scheduler_is_done(&fixture->scheduler, trusting, fixture->now));
    deliver(fixture, assign(fixture, OTHER_GPU, 20, 1), 10, 1);
    assert_int_equal(fixture->scheduler.dispute_count, 1);

    struct scheduled_job *apart = add_job(fixture, 1, 10, 0);
    assert_null(assign(fixture, GPU, 20, 1));
    assert_null(assign(fixture, OTHER_GPU, 20, 1));
    run(fixture, assign(fixture, CPU, 20, 1), 3600);
    assert_true(scheduler_is_done(&fixture->scheduler, apart, fixture->now));
    assert_false(scheduler_is_done(&fixture->scheduler, checked, fixture->now));
    assert_false(scheduler_is_done(&fixture->scheduler, trusting, fixture->now));

    scheduler_drop_worker(&fixture->scheduler, OTHER_GPU);
    assert_true(scheduler_is_done(&fixture->scheduler, checked, fixture->now));
    assert_true(scheduler_is_done(&fixture->scheduler, trusting, fixture->now));
}

static void time_left_follows_the_pace_since_work_last_began(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = add_job(fixture, 1, 1000, 0);
    run(fixture, assign(fixture, GPU, 200, 1), 10);
    assert_between(scheduler_progress(&fixture->scheduler, job, fixture->now).seconds_left, 39.9,
                   40.1);

    scheduler_expire(&fixture->scheduler, fixture->now += 3600 * SECOND);
    assert_true(isnan(scheduler_progress(&fixture->scheduler, job, fixture->now).seconds_left));
    struct scheduled_batch *batch = assign(fixture, GPU, 200, 1);
    scheduler_advance(&fixture->scheduler, batch, 0.5, fixture->now += 5 * SECOND);
    struct ecm_progress progress = scheduler_progress(&fixture->scheduler, job, fixture->now);
    assert_between(progress.progress, 0.299, 0.301);
    assert_between(progress.seconds_left, 34.9, 35.1);
}

static void a_batch_that_comes_back_from_a_checkpoint_is_timed_from_then(void **state) {
    struct fixture *fixture = *state;
    struct scheduled_job *job = add_job(fixture, 1, 1000, 0);
    struct scheduled_batch *batch = assign(fixture, GPU, 1000, 1);
    scheduler_advance(&fixture->scheduler, batch, 0.6, fixture->now += 6 * SECOND);
    scheduler_expire(&fixture->scheduler, fixture->now += SECOND * 5 * 3600);
    assert_int_equal(job->demand.held, 0);

    assert_true(scheduler_wants_batch(batch));
    scheduler_advance(&fixture->scheduler, batch, 0.25, fixture->now);
    assert_int_equal(job->demand.held, 1000);
    scheduler_advance(&fixture->scheduler, batch, 0.875, fixture->now += 10 * SECOND);
    assert_between(batch->seconds_left, 2, 2);
    assert_null(assign(fixture, OTHER_GPU, 1000, 1));
    run(fixture, batch, 2);
    assert_between(scheduler_worker(&fixture->scheduler, GPU)->pace, 0, 0);
}

static void decline(struct fixture *fixture, struct scheduled_batch *batch) {
    scheduler_decline(&fixture->scheduler, &batch->record, "too large", fixture->now);
    scheduler_drop(&fixture->scheduler, batch);
}

static void a_decline_holds_for_an_hour_or_until_the_worker_is_restarted(void **state) {
    struct fixture *fixture = *state;
    struct ecm_scheduler *scheduler = &fixture->scheduler;
    struct scheduled_job *job = add_job(fixture, 1, 1000, 0);
    struct ecm_worker *worker = scheduler_worker(scheduler, GPU);
    decline(fixture, assign(fixture, GPU, 100, 1));
    assert_string_equal(scheduler_declined(worker, job), "too large");

    // Nor does it take such curves over from a straggler.
    struct scheduled_batch *slow = assign(fixture, CPU, 1000, 1);
    scheduler_advance(scheduler, slow, 0.01, fixture->now += (DECLINE_SECONDS - 1) * SECOND);
    scheduler_expire(scheduler, fixture->now);
    assert_false(scheduler_has_work_for(scheduler, GPU, INT_MIN, fixture->now));
    scheduler_expire(scheduler, fixture->now += SECOND);
    assert_null(scheduler_declined(worker, job));

    decline(fixture, assign(fixture, GPU, 100, 1));
    assert_null(assign(fixture, GPU, 100, 1));
    scheduler_note_process(worker, 7);
    assert_non_null(assign(fixture, GPU, 100, 1));
}

// The counts follow from the curves, and whoever holds a curve has a batch that is holding.
static void assert_sound(struct fixture *fixture, const struct scheduled_job *job) {
    struct curve_demand demand = {0};
    for (uint32_t i = 0; i < job->number_count; i++) {
        const struct curves *curves = &job->numbers[i].curves;
        struct curve_counts counts = {0};
        for (const struct curve *curve = curves->all; curve < curves->all + curves->count;
             curve++) {
            int held = 0, open = !curve->author.worker;
            bool sampled = curves_is_sampled(curves, (uint32_t)(curve - curves->all));
            int wanted = open + (sampled && !curve->checked);
            for (size_t k = 0; k < COUNT_OF(curve->holders); k++) {
                held += curve->holders[k] != 0;
                assert_true(!curve->holders[k] ||
                            scheduler_is_owed_by(&fixture->scheduler, curve->holders[k]));
            }
            assert_true(held < 2 || curve->holders[0] != curve->holders[1]);
            demand.open += (uint32_t)open;
            demand.unheld += held < wanted;
            demand.held += held > 0 && wanted > 0;
            counts.done += !open;
            counts.checked += curve->checked;
        }
        assert_memory_equal(&counts, &curves->counts, sizeof counts);
        for (uint32_t at = 0; at < curves->exhausted.below; at++)
            assert_false(curves_may_lease(curves, at, curves->exhausted.worker));
    }
    size_t counts_size = offsetof(struct curve_demand, held) + sizeof demand.held;
    assert_memory_equal(&demand, &job->demand, counts_size);
    assert_memory_equal(&demand, job->demand.within, counts_size); // It is the only job.
}

// Settles a dispute as the server's recheck would. Returns how many results were thrown away.
static uint32_t settle(struct fixture *fixture, struct scheduled_job *job) {
    if (fixture->scheduler.dispute_count == 0)
        return 0;
    uint32_t voided = 0;
    scheduler_drop_worker(&fixture->scheduler, CPU);
    assert_int_equal(fixture->scheduler.dispute_count, 0); // The others never differ.
    for (uint32_t i = 0; i < job->number_count; i++)
        voided += curves_void(&job->numbers[i].curves, CPU);
    return voided;
}

// One random action of a random worker. CPU's results are always wrong. Returns how many results
// were added.
static uint32_t act(struct fixture *fixture, uint64_t *seed) {
    uint32_t worker = 1 + (uint32_t)(next_random(seed) % WORKERS);
    uint32_t size = 1 + (uint32_t)(next_random(seed) % 30);
    struct scheduled_batch *batch = scheduler_worker(&fixture->scheduler, worker)
                                        ->batches[next_random(seed) % WORKER_BATCHES_MAX];
    uint64_t choice = next_random(seed) % 10;
    if (!batch || choice == 0) {
        bool offered = scheduler_has_work_for(&fixture->scheduler, worker, INT_MIN, fixture->now);
        uint32_t capacity = 10 * worker;
        bool known = scheduler_worker(&fixture->scheduler, worker)->capacity_count > 0;
        batch = assign(fixture, worker, capacity, 1);
        assert_true(!known || offered == (batch != NULL));
        assert_true(!batch || (batch->curves > 0 && batch->curves <= capacity));
    } else if (choice == 1) {
        scheduler_drop(&fixture->scheduler, batch);
    } else if (choice == 2) {
        scheduler_release_worker(&fixture->scheduler, worker);
    } else if (choice < 6) {
        scheduler_advance(&fixture->scheduler, batch, next_fraction(seed), fixture->now);
    } else {
        return deliver(fixture, batch, size, worker == CPU);
    }
    return 0;
}

static void whatever_workers_do_each_curve_is_stored_once_and_the_job_ends(void **state) {
    struct fixture *fixture = *state;
    uint64_t seed = 2;
    uint32_t voided = 0;
    for (uint32_t round = 0; round < 100; round++) {
        struct scheduled_job *job = add_job(fixture, 3, 40, round % 5 * 25);
        uint32_t stored = 0;
        for (int step = 0; !scheduler_is_done(&fixture->scheduler, job, fixture->now); step++) {
            assert_true(step < 10000);
            stored += act(fixture, &seed);
            uint32_t lost = next_random(&seed) % 8 == 0 ? settle(fixture, job) : 0;
            stored -= lost;
            voided += lost;
            scheduler_expire(&fixture->scheduler,
                             fixture->now += (int64_t)(next_random(&seed) % (3 * SECOND)));
            assert_sound(fixture, job);
        }
        assert_int_equal(stored, 3 * 40);
        scheduler_remove_job(&fixture->scheduler, job);
        assert_true(TAILQ_EMPTY(&fixture->scheduler.batches));
    }
    assert_true(voided > 0);
}

static void the_most_results_of_each_width_fit_a_body_and_come_back_alike(void **state) {
    for (uint32_t bits = 64; bits <= NUMBER_BITS_MAX; bits *= 2) {
        struct batch_results sent, read;
        batch_results_init(&sent, batch_results_most(bits));
        memset(sent.worker, 'w', sizeof sent.worker - 1);
        memset(sent.batch, 'b', sizeof sent.batch - 1);
        for (uint32_t i = 0; i < sent.count; i++) {
            mpz_set_ui(sent.curves[i].factor, 17);
            mpz_set_ui(sent.curves[i].x, i);
            mpz_setbit(sent.curves[i].x, bits - 4);
            mpz_set(sent.curves[i].factor2, sent.curves[i].x);
            sent.curves[i].has_x = true;
        }
        cJSON *json = batch_results_encode(&sent);
        char *text = json_print(json);
        assert_in_range(strlen(text), 150000, 256 * 1024);
        struct error error;
        assert_succeeds(batch_results_decode(json, &read, &error));
        assert_int_equal(read.count, sent.count);
        for (uint32_t i = 0; i < sent.count; i++)
            assert_int_equal(curve_result_digest(&read.curves[i]),
                             curve_result_digest(&sent.curves[i]));
        free(text);
        cJSON_Delete(json);
        batch_results_destroy(&sent);
        batch_results_destroy(&read);
    }
}

static void a_batch_that_a_device_could_not_run_is_refused(void **state) {
    static const char *const cases[][4] = {
        {"ffffffffff", "0", "1", NULL},
        {"fffffffffe", "0", "1", "must be odd"},
        {"1ffffffffffffffff", "0", "1", "at most 64 bits"},
        {"ffffffffff", "1", "1", "number must"},
        {"ffffffffff", "0", "4294967294", "curves must"},
        {"ffffffffff", "0", "262145", "too many curves"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char text[256];
        snprintf(text, sizeof text,
                 "{\"batch\":\"1\",\"b1\":9,\"bits\":64,\"expires_in_seconds\":1,\"numbers\":"
                 "[\"%s\"],\"leases\":[{\"number\":%s,\"first_sigma\":2,\"curves\":%s}]}",
                 cases[i][0], cases[i][1], cases[i][2]);
        struct error error;
        struct curve_batch batch;
        cJSON *json = json_parse(text, strlen(text), &error);
        assert_int_equal(curve_batch_decode(json, &batch, &error), !cases[i][3]);
        if (cases[i][3])
            assert_contains(error.message, cases[i][3]);
        curve_batch_destroy(&batch);
        cJSON_Delete(json);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_stay_coprime_and_use_all_that_divisors_tell),
        WITH_FIXTURE(a_straggler_is_overtaken_only_by_one_who_would_end_well_before_it),
        WITH_FIXTURE(making_the_exponent_makes_no_straggler),
        WITH_FIXTURE(quick_curves_come_in_as_many_rounds_as_last_two_seconds),
        WITH_FIXTURE(checks_ride_along_and_a_slow_checker_is_not_waited_for_long),
        WITH_FIXTURE(a_dispute_holds_up_its_workers_and_the_jobs_that_rest_on_them),
        WITH_FIXTURE(time_left_follows_the_pace_since_work_last_began),
        WITH_FIXTURE(a_batch_that_comes_back_from_a_checkpoint_is_timed_from_then),
        WITH_FIXTURE(a_decline_holds_for_an_hour_or_until_the_worker_is_restarted),
        WITH_FIXTURE(whatever_workers_do_each_curve_is_stored_once_and_the_job_ends),
        cmocka_unit_test(the_most_results_of_each_width_fit_a_body_and_come_back_alike),
        cmocka_unit_test(a_batch_that_a_device_could_not_run_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
