// How many of the exact form's hits a kernel's mining form misses, but for costly nonces.
// Usage: miss_rate_test cpu|gpu ALGO KERNEL SOLUTIONS
#include "tests/unit/testing.h"

#include <stdio.h>

#include "common/memory.h"
#include "worker/device/range_search.h"

enum { NONCES = 56000 }; // At one hit in 64, a launch nearly fills its record.

static char **arguments;

struct miss_tally {
    uint64_t solutions, missed;
};

static void compare_forms(struct device *device, const struct lease_terms *terms,
                          struct miss_tally *tally) {
    struct error error;
    struct launch launch = {.target = {4}, .stride = 1, .count = NONCES};
    memcpy(launch.template_bytes, terms->template_bytes, TEMPLATE_MAX);
    memcpy(launch.start, terms->range.start, NONCE_MAX);
    for (unsigned slot = 0; slot < 2; slot++, launch.exact = true)
        assert_succeeds(device->functions->submit(device, slot, terms->algo, &launch, &error));
    const struct hits *hits[2];
    for (unsigned slot = 0; slot < 2; slot++) {
        hits[slot] = device->functions->collect(device, slot, 0, &(double){0}, &error);
        assert_succeeds(hits[slot]);
        assert_in_range(hits[slot]->count, 1, HITS_MAX);
    }
    bool mined[NONCES] = {false};
    for (uint32_t i = 0; i < hits[0]->count; i++)
        mined[hits[0]->index[i]] = true;
    for (uint32_t i = 0; i < hits[1]->count; i++) {
        uint32_t index = hits[1]->index[i];
        bool missed = !mined[index] && !range_search_may_abandon(terms, index);
        tally->solutions += mined[index] || missed;
        tally->missed += missed;
    }
}

static void the_mining_form_misses_under_one_in_100000(void **state) {
    struct error error;
    struct lease_terms terms = {.range = {.count = NONCES, .stride = 1}};
    struct launch_config config = {0};
    uint64_t seed = 1, wanted;
    COPY_TEXT(config.kernel, arguments[3]);
    struct device *device = strcmp(arguments[1], "gpu") == 0 ? gpu_open(0, &error) : cpu_open(0);
    assert_succeeds(device && algo_parse(arguments[2], &terms.algo, &error) &&
                    decimal_parse(arguments[4], 1, UINT32_MAX, &wanted, &error) &&
                    device_configure(device, terms.algo, config, &error));
    struct miss_tally tally = {0};
    while (tally.solutions < wanted) {
        fill_random(&seed, terms.template_bytes, terms.algo->template_size);
        fill_random(&seed, terms.range.start, terms.algo->nonce_size - 4);
        compare_forms(device, &terms, &tally);
    }
    device->functions->close(device);
    print_message("%s %s missed %lu of %lu solutions\n", terms.algo->name, config.kernel,
                  tally.missed, tally.solutions);
    assert_true(tally.missed * 100000 < tally.solutions);
}

int main(int argc, char **argv) {
    if (argc != 5) {
        puts("Give cpu or gpu, an algorithm, a kernel and a number of solutions.");
        return EXIT_FAILURE;
    }
    arguments = argv;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mining_form_misses_under_one_in_100000)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
