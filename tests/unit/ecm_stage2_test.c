// Stage 2, and saving and restoring a batch, in the factoring engine.

#include "kernels/ecm/cost.h"
#include "kernels/ecm/single.h"
#include "kernels/ecm/stage2.h"
#include "tests/unit/ecm_engine.h"

static mpz_t n, x, factor, factor2;
static struct ecm_result single;

static bool is_prime(uint64_t number) {
    mpz_t view;
    return mpz_probab_prime_p(mpz_roinit_n(view, &number, 1), 1);
}

static void run_single(mpz_srcptr number, uint32_t sigma, struct ecm_bounds bounds) {
    assert_true(ecm_run_single(number, sigma, bounds, NULL, NULL, &single));
}

// Checks every `stride`th curve of each run, and its last. Returns how many had a factor2.
static unsigned assert_as_single_curves(const struct ecm_batch *batch, struct ecm_bounds bounds,
                                        const struct ecm_run *runs, size_t count, uint32_t stride) {
    unsigned found = 0;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t curve = (runs[i].count - 1) % stride; curve < runs[i].count;
             curve += stride) {
            run_single(runs[i].n, runs[i].first_sigma + curve, bounds);
            assert_int_equal(ecm_batch_result(batch, i, curve, x, factor), single.outcome);
            ecm_batch_factor2(batch, i, curve, factor2);
            assert_same_number(x, single.x);
            assert_same_number(factor, single.factor);
            assert_same_number(factor2, single.factor2);
            mpz_mul(factor, factor, factor2);
            assert_true(mpz_divisible_p(runs[i].n, factor));
            found += mpz_cmp_ui(factor2, 1) > 0;
        }
    }
    return found;
}

// Has primes of several sizes, so that most curves find some in each stage.
static void set_rich_number(mpz_t number, unsigned width) {
    static const unsigned long primes[] = {20959,     1000003,    1000003,     15485863,
                                           179424673, 2038074743, 22801763489, 252097800623};
    mpz_set_ui(number, 1);
    for (size_t i = 0; i < COUNT_OF(primes); i++)
        mpz_mul_ui(number, number, primes[i]);
    mpz_t rest;
    mpz_init(rest);
    mpz_setbit(rest, width - mpz_sizeinbase(number, 2));
    mpz_sub_ui(rest, rest, 1);
    mpz_mul(number, number, rest);
    mpz_clear(rest);
}

// By the textbook's formulas, modulo a prime below 2^31.
static uint64_t order_of(uint64_t p, uint32_t sigma, uint64_t qx) {
    mpz_set_ui(x, p), mpz_set_ui(factor, UINT64_C(1) << 32), mpz_invert(factor, factor, x);
    uint64_t a = (4 * (sigma % p * mpz_get_ui(factor) % p) + p - 2) % p, order = 2;
    uint64_t square = (qx * qx + p - 1) % p, before[] = {qx, 1};
    uint64_t point[] = {square * square % p, 4 * qx % p * ((qx * qx + a * qx + 1) % p) % p};
    for (; point[1] != 0; order++) {
        if (point[0] == 0) // It has order 2, and the formula fails with it as the difference.
            return 2 * order;
        uint64_t s = (point[0] * qx + p - point[1]) % p, t = (point[1] * qx + p - point[0]) % p;
        uint64_t sum[] = {s * s % p * before[1] % p, t * t % p * before[0] % p};
        memcpy(before, point, sizeof point);
        memcpy(point, sum, sizeof point);
    }
    return order;
}

// The bounds are the tightest there can be, and also wide ones, at which the prime is a baby step,
// or divides D.
static void a_curve_finds_a_prime_whenever_its_order_is_a_prime_within_the_bounds(void **state) {
    static const uint64_t primes[] = {101, 1009, 10007, 100003, 1000003};
    unsigned found = 0, missed = 0;
    for (uint32_t trial = 0; trial < 500; trial++) {
        uint64_t p = primes[trial % COUNT_OF(primes)], b1 = 2 + trial % 19;
        uint32_t sigma = 1000 + trial;
        mpz_set_ui(n, p), mpz_mul_ui(n, n, (UINT64_C(1) << 61) - 1);
        run_single(n, sigma, (struct ecm_bounds){b1});
        uint64_t order =
            single.outcome == ECM_RESIDUE ? order_of(p, sigma, mpz_fdiv_ui(single.x, p)) : 0;
        if (order <= b1 || !is_prime(order))
            continue;
        for (uint64_t b2 = order; b2 < order + 20000; b2 += 19999, found++) {
            run_single(n, sigma, (struct ecm_bounds){b1, b2});
            assert_int_equal(mpz_get_ui(single.factor2), p);
        }
        if (order > 20000) {
            run_single(n, sigma, (struct ecm_bounds){b1, order - 7000});
            assert_int_equal(mpz_get_ui(single.factor2), 1);
            missed++;
        }
    }
    assert_true(found > 200 && missed > 10);
}

// Marks the numbers that a segment's comparisons cover, and returns how many products it has.
static size_t mark_segment(const struct ecm_stage2 *stage2, uint64_t segment, bool *covered) {
    const struct ecm_plan *plan = &stage2->plan;
    size_t products = 0;
    for (size_t i = 0; i < stage2->program.count; i++) {
        struct ecm_instruction each = stage2->program.instructions[i];
        assert_true(each.a < plan->slots && each.b < plan->slots);
        products += each.operation == ECM_MULTIPLY;
        unsigned baby = each.b - (unsigned)ECM_FIXED_SLOTS;
        unsigned giant = (each.a - (unsigned)ECM_FIXED_SLOTS - plan->babies) / 2;
        if (baby >= plan->babies || giant >= plan->segment_giants)
            continue;
        uint64_t centre = (plan->first_giant + segment * plan->segment_giants + giant) * plan->d;
        covered[centre - stage2->babies[baby]] = covered[centre + stage2->babies[baby]] = true;
    }
    return products;
}

static void every_plan_covers_every_prime_at_about_its_stated_cost(void **state) {
    static const struct {
        struct ecm_bounds bounds;
        uint32_t d;
    } cases[] = {{{1000, 28000}, 210},
                 {{2000, 700001}, 2310},
                 {{50000, 5000000}, 4620},
                 {{4000000, 12000000}, 6930}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ecm_bounds bounds = cases[i].bounds;
        struct ecm_stage2 stage2;
        ecm_stage2_init(&stage2, bounds);
        assert_int_equal(stage2.plan.d, cases[i].d);
        assert_true(stage2.plan.segments > 1);
        bool *covered = allocate(bounds.b2 + cases[i].d + 1);
        size_t products = 0;
        for (uint64_t segment = 0; segment < stage2.plan.segments; segment++) {
            ecm_stage2_write(&stage2, segment, segment == 0);
            products += mark_segment(&stage2, segment, covered);
        }
        for (uint64_t odd = (bounds.b1 + 1) | 1; odd <= bounds.b2; odd += 2)
            if (!covered[odd] && odd % 3 && odd % 5 && odd % 7)
                assert_false(is_prime(odd));
        double stated = ecm_cost(bounds) - ecm_cost((struct ecm_bounds){bounds.b1});
        assert_between((double)products / stated, 0.94, 1.06);
        free(covered);
        ecm_stage2_destroy(&stage2);
    }
}

// The largest 8 GB card has 48 multiprocessors, each with 256 curves of 2,048 bits at most. A wave
// may take three quarters of what is free.
static void the_largest_table_fits_an_8_gb_card(void **state) {
    struct ecm_plan plan = ecm_plan_for((struct ecm_bounds){ECM_B1_MIN, ECM_B2_MAX});
    assert_between(48.0 * 256 * plan.slots * ECM_BITS_MAX / 8, 1e9, 0.75 * 7e9);
}

static void check_edge_runs(const struct ecm_run *runs) {
    struct ecm_bounds bounds = {4, 500};
    struct ecm_batch *batch = complete(bounds, runs, EDGE_MODULI);
    assert_true(assert_as_single_curves(batch, bounds, runs, EDGE_MODULI, 1) > 0);
    ecm_batch_free(batch);
}

static void briefly_numbers_at_the_edges_of_each_width_share_a_batch(void **state) {
    at_the_edges_of_each_width(check_edge_runs);
}

static void a_full_device_finds_what_single_curves_find(void **state) {
    struct ecm_bounds bounds = {100, 28000};
    for (size_t width = 0; width < ECM_WIDTHS; width++) {
        struct error error;
        struct ecm_capacity capacity;
        assert_succeeds(ecm_engine_prepare(engine, ecm_width_at(width), &capacity, &error));
        set_rich_number(n, ecm_width_at(width));
        struct ecm_run runs[] = {{n, 1000, capacity.curves / 2 + 1}, {n, 5, capacity.curves + 1}};
        struct ecm_batch *batch = complete(bounds, runs, COUNT_OF(runs));
        uint32_t stride = capacity.curves / 100 | 1;
        assert_true(assert_as_single_curves(batch, bounds, runs, COUNT_OF(runs), stride) > 0);
        ecm_batch_free(batch);
    }
}

static void assert_finds(uint32_t sigma, struct ecm_bounds bounds, const char *expected) {
    struct ecm_batch *batch = complete(bounds, &(struct ecm_run){n, sigma, 1}, 1);
    ecm_batch_factor2(batch, 0, 0, factor2);
    assert_int_equal(mpz_set_str(x, expected, 10), 0);
    assert_same_number(factor2, x);
    ecm_batch_free(batch);
}

// The larger B2s take the larger values of D.
static void stage_2_finds_what_gmp_ecm_finds(void **state) {
    mpz_set_str(n, "1127466919330775078950372218664453440521896977457", 10);
    assert_finds(1078, (struct ecm_bounds){2000}, "1");
    for (uint64_t b2 = 200000; b2 <= 20000000; b2 *= 10)
        assert_finds(1078, (struct ecm_bounds){2000, b2}, "60718675240107991");
}

// The small primes are found long before the end, which must not spoil the residue.
static void a_single_curve_needs_no_whole_exponent(void **state) {
    struct ecm_bounds bounds = {1060000, 1100000}; // 2^20 and 1021^2 are only just within it.
    mpz_set_ui(n, (UINT64_C(1) << 61) - 1), mpz_mul_ui(n, n, UINT64_C(1000003) * 1000003 * 20959);
    struct ecm_run run = {n, 7, 1};
    struct ecm_batch *batch = complete(bounds, &run, 1);
    assert_as_single_curves(batch, bounds, &run, 1, 1);
    assert_int_equal(single.outcome, ECM_FACTOR);
    ecm_batch_free(batch);
}

// Moves the batch's state to a new batch on this engine.
static struct ecm_batch *move_batch(struct ecm_batch *batch, struct ecm_engine *to,
                                    struct ecm_bounds bounds, const struct ecm_run *runs,
                                    size_t count) {
    struct error error;
    void *bytes;
    size_t size;
    assert_succeeds(ecm_batch_save(batch, &(double){0}, &bytes, &size, &error));
    double progress = ecm_batch_progress(batch);
    ecm_batch_free(batch);
    assert_succeeds(batch = ecm_batch_begin(to, bounds, runs, count, &error));
    assert_succeeds(ecm_batch_restore(batch, bytes, size, &error));
    assert_true(ecm_batch_progress(batch) == progress);
    free(bytes);
    return batch;
}

// The other engine takes steps so short that each stop is close to where it is asked for. It is on
// the CPU, and its waves are of another size.
static void a_batch_goes_on_from_wherever_it_was_saved(void **state) {
    struct error error;
    struct ecm_bounds bounds = {100, 28000};
    struct device *cpu = cpu_open(2);
    struct ecm_engine *other =
        ecm_engine_open(cpu, (struct ecm_options){"", {"portable", .launch_seconds = 1e-4}});
    set_rich_number(n, 300);
    struct ecm_run runs[] = {{n, 1000, 1}, {n, 5, 4}};
    for (unsigned stop = 0; stop <= 20; stop++) {
        struct ecm_batch *batch = ecm_batch_begin(other, bounds, runs, COUNT_OF(runs), &error);
        assert_succeeds(batch);
        while (ecm_batch_progress(batch) < stop / 20.0)
            assert_succeeds(ecm_batch_advance(batch, &(double){0}, &error));
        batch = move_batch(batch, engine, bounds, runs, COUNT_OF(runs));
        for (unsigned step = 0; step < stop % 3; step++)
            assert_succeeds(ecm_batch_advance(batch, &(double){0}, &error));
        batch = move_batch(batch, stop % 2 ? other : engine, bounds, runs, COUNT_OF(runs));
        run_to_end(batch);
        assert_true(assert_as_single_curves(batch, bounds, runs, COUNT_OF(runs), 1) > 0);
        ecm_batch_free(batch);
    }
    ecm_engine_close(other);
    cpu->functions->close(cpu);
}

static void a_saved_state_fits_only_its_own_batch(void **state) {
    struct error error;
    struct ecm_bounds bounds = {100, 1000};
    set_rich_number(n, 256);
    struct ecm_run run = {n, 2, 2};
    struct ecm_batch *batch = complete(bounds, &run, 1);
    void *bytes;
    size_t size;
    assert_succeeds(ecm_batch_save(batch, &(double){0}, &bytes, &size, &error));
    ecm_batch_free(batch);

    assert_succeeds(batch = ecm_batch_begin(engine, bounds, &run, 1, &error));
    for (size_t cut = 0; cut < size; cut++)
        assert_false(ecm_batch_restore(batch, bytes, cut, &error));
    ecm_batch_free(batch);

    bounds.b2++;
    assert_succeeds(batch = ecm_batch_begin(engine, bounds, &run, 1, &error));
    assert_false(ecm_batch_restore(batch, bytes, size, &error));
    assert_contains(error.message, "another batch");
    run_to_end(batch);
    assert_as_single_curves(batch, bounds, &run, 1, 1);
    ecm_batch_free(batch);
    free(bytes);
}

// GMP-ECM's default B2 for these is under 150,000.
static void check_resumed(const cJSON *vector) {
    const char *line = text_of(vector, "line");
    assert_int_equal(gmp_sscanf(strstr(line, " N="), " N=%Zd", n), 1);
    uint32_t sigma = (uint32_t)strtoul(strstr(line, "SIGMA=") + strlen("SIGMA="), NULL, 10);
    assert_finds(sigma, (struct ecm_bounds){whole_of(vector, "b1"), 150000},
                 text_of(vector, "stage2_factor"));
}

static void all_vectors_match(void **state) {
    cJSON *file = read_vectors("ecm.json");
    check_each(file, "resume", check_resumed);
    cJSON_Delete(file);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_curve_finds_a_prime_whenever_its_order_is_a_prime_within_the_bounds),
        cmocka_unit_test(every_plan_covers_every_prime_at_about_its_stated_cost),
        cmocka_unit_test(the_largest_table_fits_an_8_gb_card),
        cmocka_unit_test(briefly_numbers_at_the_edges_of_each_width_share_a_batch),
        cmocka_unit_test(a_full_device_finds_what_single_curves_find),
        cmocka_unit_test(stage_2_finds_what_gmp_ecm_finds),
        cmocka_unit_test(a_single_curve_needs_no_whole_exponent),
        cmocka_unit_test(a_batch_goes_on_from_wherever_it_was_saved),
        cmocka_unit_test(a_saved_state_fits_only_its_own_batch),
        cmocka_unit_test(all_vectors_match),
    };
    if (!open_engine(argc, argv))
        return EXIT_FAILURE;
    mpz_inits(n, x, factor, factor2, single.x, single.factor, single.factor2, NULL);
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    mpz_clears(n, x, factor, factor2, single.x, single.factor, single.factor2, NULL);
    close_engine();
    return failures;
}
