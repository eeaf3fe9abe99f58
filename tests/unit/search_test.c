// One kernel on one device, through the worker's own launches, against portable C.
// Usage: search_test cpu|gpu KERNEL [PATTERN of the tests to run]
#include "tests/unit/testing.h"

#include <stdio.h>

#include "common/memory.h"
#include "kernels/table.h"
#include "worker/device/sweep.h"
#include "worker/device/trial.h"

static struct device *device;

struct findings {
    uint64_t *offsets, hashes, launches, false_hits;
    size_t count, capacity;
};

static bool keep(void *context, const struct outcome *outcome) {
    struct findings *found = context;
    assert_int_equal(outcome->piece.first, found->hashes); // No gap and no overlap.
    found->hashes += outcome->piece.count;
    found->launches++;
    found->false_hits += outcome->false_hits;
    found->offsets = reserve(found->offsets, &found->capacity,
                             found->count + outcome->solution_count, sizeof *found->offsets);
    for (size_t i = 0; i < outcome->solution_count; i++)
        found->offsets[found->count++] = outcome->solutions[i];
    return true;
}

// With `whole`, launches are as long as the range allows, whatever they are likely to find.
static struct findings search(const struct lease_terms *terms, bool whole) {
    struct sweep sweep;
    struct error error;
    struct findings found = {0};
    sweep_init(&sweep, device);
    if (whole) {
        sweep.hits_per_launch = 1e18;
        sweep.paces[algo_index(terms->algo)][terms->exact] = (struct pace){1e18, 1};
    }
    assert_succeeds(sweep_range(&sweep, terms, keep, &found, &error));
    sweep_destroy(&sweep);
    assert_int_equal(found.hashes, terms->range.count);
    return found;
}

// Both forms must find just what portable C does. Returns the findings, without their offsets.
static struct findings assert_finds_all(struct lease_terms terms, bool whole) {
    struct findings found = search(&terms, whole);
    terms.exact = true;
    struct findings exact = search(&terms, whole);
    assert_int_equal(found.count, exact.count);
    size_t next = 0;
    for (uint64_t offset = 0; offset < terms.range.count; offset++) {
        if (!sweep_solves(&terms, offset))
            continue;
        assert_true(next < found.count);
        assert_int_equal(found.offsets[next], offset);
        assert_int_equal(exact.offsets[next++], offset);
    }
    assert_int_equal(next, found.count);
    free(found.offsets);
    free(exact.offsets);
    found.offsets = NULL;
    return found;
}

static struct lease_terms random_terms(uint64_t seed, uint64_t count, uint8_t top_of_target) {
    struct lease_terms terms = {.algo = &qpow_algo, .range = {.count = count, .stride = 1}};
    fill_random(&seed, terms.template_bytes, 32);
    fill_random(&seed, terms.range.start, 64);
    memset(terms.target, 0xff, HASH_MAX);
    terms.target[0] = top_of_target;
    return terms;
}

static void it_passes_its_known_answer(void **state) {
    struct error error;
    assert_succeeds(trial_known_answer(device, &qpow_algo, &error));
}

static void only_a_target_above_the_hash_is_met(void **state) {
    struct lease_terms terms = random_terms(1, 1, 0);
    qpow_algo.hash(terms.template_bytes, terms.range.start, terms.target);
    assert_in_range(terms.target[63], 1, 254);
    assert_int_equal(assert_finds_all(terms, false).count, 0);
    terms.target[63]--;
    assert_int_equal(assert_finds_all(terms, false).count, 0);
    terms.target[63] += 2;
    assert_int_equal(assert_finds_all(terms, false).count, 1);
}

static void every_nonce_is_visited_once_across_a_carry(void **state) {
    static const size_t carry_bits[] = {32, 64, 128, 224};
    for (size_t i = 0; i < COUNT_OF(carry_bits); i++) {
        struct lease_terms terms = random_terms(i, 600, 0xff);
        size_t ones = carry_bits[i] / 8;
        terms.range.start[63 - ones] = 0x12;
        memset(&terms.range.start[64 - ones], 0xff, ones - 1);
        terms.range.start[63] = 0x10;
        struct findings found = assert_finds_all(terms, true);
        assert_int_equal(found.count, 600);
        assert_int_equal(found.launches, carry_bits[i] == 32 ? 1 : 2);

        // A nonce that was hashed without its carry would meet this target at other offsets.
        terms.target[0] = 0x3f;
        assert_int_equal(assert_finds_all(terms, true).false_hits, 0);
    }
}

static void each_byte_of_the_counter_reaches_its_place(void **state) {
    for (int byte = 0; byte < 8; byte++) {
        struct lease_terms terms = random_terms(7, 200, 0x7f);
        terms.range.stride = UINT64_C(1) << 8 * byte;
        struct findings found = assert_finds_all(terms, false);
        assert_in_range(found.count, 60, 140);
        assert_int_equal(found.false_hits, 0);
    }
}

static void more_hits_than_the_record_holds_are_all_found(void **state) {
    static const uint64_t counts[] = {HITS_MAX, HITS_MAX + 1, 5 * HITS_MAX + 7};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct findings found = assert_finds_all(random_terms(8, counts[i], 0xff), true);
        assert_int_equal(found.launches, 1);
        assert_int_equal(found.count, counts[i]);
    }
}

// Its first nonce is a hit, and so is the last of its fourth, partial iteration.
static void a_launch_that_finds_something_counts_in_full(void **state) {
    uint64_t count = 3 * (uint64_t)device->setups[algo_index(&qpow_algo)].grain + 333;
    struct lease_terms terms;
    uint64_t seed = 0;
    do
        terms = random_terms(seed++, count, 0x01);
    while (!sweep_solves(&terms, 0) || !sweep_solves(&terms, count - 1));
    struct findings found = search(&terms, true);
    assert_int_equal(found.launches, 1);
    assert_int_equal(found.hashes, count);
    assert_int_equal(found.offsets[0], 0);
    assert_int_equal(found.offsets[found.count - 1], count - 1);
    free(found.offsets);
}

// Short enough for a race checker: two rounds of a block, by each way into the first round.
static void briefly_every_path_runs(void **state) {
    struct lease_terms terms =
        random_terms(11, 2 * device->setups[algo_index(&qpow_algo)].block + 9, 0x1f);
    assert_int_equal(assert_finds_all(terms, true).false_hits, 0);
    terms.range.stride = UINT32_MAX;
    assert_int_equal(assert_finds_all(terms, true).false_hits, 0);
}

static void random_ranges_match_portable_c(void **state) {
    uint64_t seed = 10;
    for (int trial = 0; trial < 20; trial++) {
        struct lease_terms terms =
            random_terms(next_random(&seed), 1 + next_random(&seed) % 1500, 0x1f);
        terms.range.stride = 1 + (next_edge(&seed) >> next_random(&seed) % 64) % UINT64_MAX;
        assert_int_equal(assert_finds_all(terms, trial % 2).false_hits, 0);
    }
}

static void every_block_size_passes_its_known_answer(void **state) {
    struct error error;
    struct setup largest = device->setups[algo_index(&qpow_algo)], smaller = largest;
    if (!largest.block) {
        print_message("A CPU has no blocks.\n");
        skip();
    }
    for (; smaller.block > 0; smaller.block -= 128)
        assert_succeeds(device_set_up(device, &qpow_algo, smaller, &error) &&
                        trial_known_answer(device, &qpow_algo, &error));
    smaller.block = largest.block + 128;
    assert_false(device_set_up(device, &qpow_algo, smaller, &error));
    assert_contains(error.message, "a multiple of 128 threads");
    assert_succeeds(device_set_up(device, &qpow_algo, largest, &error));
}

static const struct device_functions *sound_functions;

static const struct hits *collect_one_short(struct device *faulty, unsigned slot, double expected,
                                            double *busy, struct error *error) {
    static struct hits hits;
    hits = *sound_functions->collect(faulty, slot, expected, busy, error);
    hits.count -= hits.count > 1;
    return &hits;
}

static void a_device_that_loses_a_hit_fails_its_known_answer(void **state) {
    struct error error;
    struct device_functions faulty = *(sound_functions = device->functions);
    faulty.collect = collect_one_short;
    device->functions = &faulty;
    bool passed = trial_known_answer(device, &qpow_algo, &error);
    device->functions = sound_functions;
    assert_false(passed);
    assert_contains(error.message, "known answer wrong");
}

int main(int argc, char **argv) {
    struct error error;
    bool on_gpu = argc >= 3 && strcmp(argv[1], "gpu") == 0;
    if (argc < 3 || (on_gpu && gpu_count(&error) == 0)) {
        printf("Skipped: %s.\n", argc >= 3 ? error.message : "give cpu or gpu, and a kernel");
        return argc >= 3 ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    if (!(device = on_gpu ? gpu_open(0, &error) : cpu_open(3))) {
        puts(error.message);
        return EXIT_FAILURE;
    }
    struct setup setup = {.grid = 1}; // Small, so that short launches go round more than once.
    COPY_TEXT(setup.kernel, argv[2]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_passes_its_known_answer),
        cmocka_unit_test(every_block_size_passes_its_known_answer),
        cmocka_unit_test(a_device_that_loses_a_hit_fails_its_known_answer),
        cmocka_unit_test(only_a_target_above_the_hash_is_met),
        cmocka_unit_test(every_nonce_is_visited_once_across_a_carry),
        cmocka_unit_test(each_byte_of_the_counter_reaches_its_place),
        cmocka_unit_test(more_hits_than_the_record_holds_are_all_found),
        cmocka_unit_test(a_launch_that_finds_something_counts_in_full),
        cmocka_unit_test(briefly_every_path_runs),
        cmocka_unit_test(random_ranges_match_portable_c),
    };
    cmocka_set_test_filter(argv[3]);
    int status;
    if (device_set_up(device, &qpow_algo, setup, &error)) {
        status = cmocka_run_group_tests(tests, NULL, NULL);
    } else {
        status = strstr(error.message, "cannot run") ? EXIT_SKIPPED : EXIT_FAILURE;
        printf("%s: %s.\n", status == EXIT_SKIPPED ? "Skipped" : "Failed", error.message);
    }
    device->functions->close(device);
    return status;
}
