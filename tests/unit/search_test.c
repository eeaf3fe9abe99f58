// One kernel on one device, through the worker's own launches, against portable C.
// Usage: search_test cpu|gpu ALGO KERNEL [PATTERN of the tests to run]
// The ALGO "all" is each that has the kernel.
#include "tests/unit/testing.h"

#include <stdio.h>
#include <sys/param.h>

#include "common/memory.h"
#include "worker/device/range_search.h"
#include "worker/device/self_test.h"

static struct device *device;
static const struct algo *algo;

static struct launch_config current_config(void) {
    return device->configs[algo_index(algo)];
}

// The kernel's, or one with no name if the device cannot run it.
static struct kernel_choice choice_of(const char *kernel) {
    struct kernel_choice choices[KERNELS_MAX];
    for (size_t i = device->functions->kernels(device, algo, choices); i-- > 0;)
        if (strcmp(choices[i].name, kernel) == 0)
            return choices[i];
    return (struct kernel_choice){0};
}

struct findings {
    uint64_t *offsets, nonces, hashes, launches, false_hits;
    size_t count, capacity;
};

static bool keep(void *context, const struct launch_outcome *outcome) {
    struct findings *found = context;
    assert_int_equal(outcome->span.first, found->nonces); // No gap and no overlap.
    found->nonces += outcome->span.count;
    found->hashes += outcome->hashes;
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
    struct range_search range_search;
    struct error error;
    struct findings found = {0};
    range_search_init(&range_search, device);
    if (whole) {
        range_search.hits_per_launch = 1e18;
        range_search.rates[algo_index(terms->algo)][terms->exact] = (struct launch_rate){1e18, 1};
    }
    assert_succeeds(range_search_run(&range_search, terms, keep, &found, &error));
    range_search_destroy(&range_search);
    assert_int_equal(found.nonces, terms->range.count);
    return found;
}

// A search must find just what portable C does, but for what it may abandon.
static struct findings assert_form_finds_all(const struct lease_terms *terms, const bool *solves,
                                             bool whole) {
    struct findings found = search(terms, whole);
    size_t next = 0, costly = 0, missed = 0;
    for (uint64_t offset = 0; offset < terms->range.count; offset++) {
        bool listed = next < found.count && found.offsets[next] == offset;
        bool optional = range_search_may_abandon(terms, offset);
        assert_true(listed == solves[offset] || (optional && !listed));
        next += listed;
        costly += optional;
        missed += listed != solves[offset];
    }
    assert_int_equal(next, found.count);
    assert_in_range(found.nonces - found.hashes, missed, costly);
    free(found.offsets);
    found.offsets = NULL;
    return found;
}

// Returns the exact form's findings, without their offsets, and with the false hits of both forms.
static struct findings assert_finds_all(struct lease_terms terms, bool whole) {
    bool *solves = allocate(terms.range.count);
    for (uint64_t offset = 0; offset < terms.range.count; offset++)
        solves[offset] = range_search_solves(&terms, offset);
    struct findings mined = assert_form_finds_all(&terms, solves, whole);
    terms.exact = true;
    struct findings exact = assert_form_finds_all(&terms, solves, whole);
    exact.false_hits += mined.false_hits;
    free(solves);
    return exact;
}

// It starts low enough for 200 steps of the nonce's top byte.
static struct lease_terms random_terms(uint64_t seed, uint64_t count, uint8_t top_of_target) {
    struct lease_terms terms = {.algo = algo, .range = {.count = count, .stride = 1}};
    fill_random(&seed, terms.template_bytes, algo->template_size);
    fill_random(&seed, terms.range.start, algo->nonce_size);
    terms.range.start[0] &= 0x1f;
    memset(terms.target, 0xff, HASH_MAX);
    terms.target[0] = top_of_target;
    return terms;
}

// The same stride, or as much of it as leaves room for the range.
static void set_stride(struct lease_terms *terms, uint64_t stride) {
    terms->range.stride = stride;
    while (range_room(&terms->range, algo) < terms->range.count)
        terms->range.stride /= 2;
}

static bool must_be_found(const struct lease_terms *terms, uint64_t offset) {
    return range_search_solves(terms, offset) && !range_search_may_abandon(terms, offset);
}

static void it_passes_its_known_answer(void **state) {
    struct error error;
    assert_succeeds(self_test_run(device, algo, &error));
}

static void the_last_byte_of_the_target_decides(void **state) {
    struct lease_terms terms;
    uint8_t *last = &terms.target[algo->hash_size - 1];
    uint64_t seed = 1;
    do {
        terms = random_terms(seed++, 1, 0);
        algo->hash(terms.template_bytes, terms.range.start, terms.target);
    } while (*last == 0 || *last == 0xff || range_search_may_abandon(&terms, 0));
    assert_int_equal(assert_finds_all(terms, false).count, algo->target_solves);
    *last -= 1;
    assert_int_equal(assert_finds_all(terms, false).count, 0);
    *last += 2;
    assert_int_equal(assert_finds_all(terms, false).count, 1);
}

static void a_range_may_end_at_the_largest_nonce(void **state) {
    struct lease_terms terms = random_terms(2, 256, 0x7f);
    memset(terms.range.start, 0xff, algo->nonce_size - 1);
    terms.range.start[algo->nonce_size - 1] = 0;
    for (terms.template_bytes[0] = 0; !range_search_solves(&terms, 255);)
        terms.template_bytes[0]++;
    assert_int_equal(assert_finds_all(terms, false).false_hits, 0);
}

static void every_nonce_is_visited_once_across_a_carry(void **state) {
    static const size_t carry_bytes[] = {2, 3, 4, 7, 8, 16, 28};
    size_t last = algo->nonce_size - 1;
    for (size_t i = 0; i < COUNT_OF(carry_bytes) && carry_bytes[i] <= last; i++) {
        struct lease_terms terms = random_terms(i, 600, 0xff);
        size_t ones = carry_bytes[i];
        terms.range.start[last - ones] = 0x12;
        memset(&terms.range.start[last + 1 - ones], 0xff, ones - 1);
        terms.range.start[last] = 0x10;
        struct findings found = assert_finds_all(terms, true);
        assert_int_equal(found.count, 600);
        assert_int_equal(found.launches, ones < 8 ? 1 : 2);

        // A nonce that was hashed without its carry would meet this target at other offsets.
        terms.target[0] = 0x3f;
        assert_int_equal(assert_finds_all(terms, true).false_hits, 0);
    }
}

static void each_byte_of_the_counter_reaches_its_place(void **state) {
    for (size_t byte = 0; byte < MIN(algo->nonce_size, 8); byte++) {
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
    uint64_t count = 3 * (uint64_t)current_config().grain + 333;
    struct lease_terms terms;
    uint64_t seed = 0;
    do
        terms = random_terms(seed++, count, 0x07);
    while (!must_be_found(&terms, 0) || !must_be_found(&terms, count - 1));
    struct findings found = search(&terms, true);
    assert_int_equal(found.launches, 1);
    assert_int_equal(found.nonces, count);
    assert_int_equal(found.offsets[0], 0);
    assert_int_equal(found.offsets[found.count - 1], count - 1);
    free(found.offsets);
}

// Short enough for a race checker: two rounds of a block, with little of the nonce changing and
// then with much.
static void briefly_every_path_runs(void **state) {
    struct lease_terms terms = random_terms(11, 2 * current_config().block + 9, 0x1f);
    assert_int_equal(assert_finds_all(terms, true).false_hits, 0);
    set_stride(&terms, UINT32_MAX);
    assert_int_equal(assert_finds_all(terms, true).false_hits, 0);
}

static void random_ranges_match_portable_c(void **state) {
    uint64_t seed = 10;
    for (int trial = 0; trial < 20; trial++) {
        struct lease_terms terms =
            random_terms(next_random(&seed), 1 + next_random(&seed) % 1500, 0x1f);
        uint64_t edge = next_edge(&seed);
        set_stride(&terms, 1 + (edge >> next_random(&seed) % 64) % UINT64_MAX);
        assert_int_equal(assert_finds_all(terms, trial % 2).false_hits, 0);
    }
}

static void every_block_size_passes_its_known_answer(void **state) {
    struct error error;
    struct launch_config largest = current_config(), smaller = largest;
    if (!largest.block) {
        print_message("A CPU has no blocks.\n");
        skip();
    }
    unsigned group = choice_of(largest.kernel).group;
    for (; smaller.block > 0; smaller.block -= group)
        assert_succeeds(device_configure(device, algo, smaller, &error) &&
                        self_test_run(device, algo, &error));
    smaller.block = largest.block + group;
    assert_false(device_configure(device, algo, smaller, &error));
    assert_contains(error.message, "block must be a multiple of");
    assert_succeeds(device_configure(device, algo, largest, &error));
}

typedef const struct hits *collector(struct device *device, unsigned slot, double expected,
                                     double *busy, struct error *error);

static const struct device_functions *sound_functions;

static const struct hits *collect_one_short(struct device *faulty, unsigned slot, double expected,
                                            double *busy, struct error *error) {
    static struct hits hits;
    hits = *sound_functions->collect(faulty, slot, expected, busy, error);
    hits.count -= hits.count > 1;
    return &hits;
}

static const struct hits *collect_abandoning(struct device *faulty, unsigned slot, double expected,
                                             double *busy, struct error *error) {
    static struct hits hits;
    hits = *sound_functions->collect(faulty, slot, expected, busy, error);
    hits.abandoned += hits.abandoned == 0;
    return &hits;
}

static void assert_fails_with(collector *collect, const char *message) {
    struct error error;
    struct device_functions faulty = *(sound_functions = device->functions);
    faulty.collect = collect;
    device->functions = &faulty;
    bool passed = self_test_run(device, algo, &error);
    device->functions = sound_functions;
    assert_true(!passed && device->faulty);
    assert_contains(error.message, message);
}

static void a_device_that_loses_a_hit_fails_its_known_answer(void **state) {
    assert_fails_with(collect_one_short, "known answer wrong");
}

static void a_device_that_abandons_what_it_may_not_is_wrong(void **state) {
    assert_fails_with(collect_abandoning, "abandoned nonces that it had to finish");
}

// Returns how many tests failed.
static int test_kernel(const char *kernel) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_passes_its_known_answer),
        cmocka_unit_test(every_block_size_passes_its_known_answer),
        cmocka_unit_test(a_device_that_loses_a_hit_fails_its_known_answer),
        cmocka_unit_test(a_device_that_abandons_what_it_may_not_is_wrong),
        cmocka_unit_test(the_last_byte_of_the_target_decides),
        cmocka_unit_test(a_range_may_end_at_the_largest_nonce),
        cmocka_unit_test(every_nonce_is_visited_once_across_a_carry),
        cmocka_unit_test(each_byte_of_the_counter_reaches_its_place),
        cmocka_unit_test(more_hits_than_the_record_holds_are_all_found),
        cmocka_unit_test(a_launch_that_finds_something_counts_in_full),
        cmocka_unit_test(briefly_every_path_runs),
        cmocka_unit_test(random_ranges_match_portable_c),
    };
    struct error error;
    struct launch_config config = {.grid =
                                       1}; // Small, so that short launches go round more than once.
    COPY_TEXT(config.kernel, kernel);
    printf("The %s %s kernel:\n", algo->name, kernel);
    if (device_configure(device, algo, config, &error))
        return cmocka_run_group_tests(tests, NULL, NULL);
    puts(error.message);
    return 1;
}

int main(int argc, char **argv) {
    struct error error;
    bool on_gpu = argc >= 4 && strcmp(argv[1], "gpu") == 0;
    if (argc < 4 || (on_gpu && gpu_count(&error) == 0)) {
        printf("Skipped: %s.\n",
               argc >= 4 ? error.message : "give cpu or gpu, an algorithm and a kernel");
        return argc >= 4 ? EXIT_SKIPPED : EXIT_FAILURE;
    }
    if (!(device = on_gpu ? gpu_open(0, &error) : cpu_open(3))) {
        puts(error.message);
        return EXIT_FAILURE;
    }
    cmocka_set_test_filter(argv[4]);
    int tested = 0, failures = 0;
    for (size_t i = 0; (algo = algo_at(i)); i++) {
        bool named = strcmp(argv[2], "all") == 0 || strcmp(argv[2], algo->name) == 0;
        if (named && choice_of(argv[3]).name) {
            tested++;
            failures += test_kernel(argv[3]);
        }
    }
    device->functions->close(device);
    if (tested == 0)
        puts("Skipped: this device can run no such kernel.");
    return failures ? EXIT_FAILURE : tested ? EXIT_SUCCESS : EXIT_SKIPPED;
}
