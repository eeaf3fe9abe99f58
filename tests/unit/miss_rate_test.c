// How many of the exact form's hits a GPU kernel's mining form misses, over ten million.
// Usage: miss_rate_test KERNEL
#include "tests/unit/testing.h"

#include <stdio.h>

#include "common/memory.h"
#include "kernels/table.h"
#include "worker/device/device.h"

enum {
    SOLUTIONS = 10000000,
    NONCES = 56000
}; // At one hit in 64, a launch nearly fills its record.

static const char *kernel;

static void the_mining_form_misses_under_one_in_100000(void **state) {
    struct error error;
    struct setup setup = {0};
    COPY_TEXT(setup.kernel, kernel);
    struct device *device = gpu_open(0, &error);
    assert_succeeds(device && device_set_up(device, &qpow_algo, setup, &error));

    uint64_t seed = 1, solutions = 0, missed = 0;
    while (solutions < SOLUTIONS) {
        struct launch launch = {.target = {4}, .stride = 1, .count = NONCES};
        fill_random(&seed, launch.template_bytes, 32);
        fill_random(&seed, launch.start, 60);
        const struct hits *hits[2];
        for (unsigned slot = 0; slot < 2; slot++, launch.exact = true)
            assert_succeeds(device->functions->submit(device, slot, &qpow_algo, &launch, &error));
        for (unsigned slot = 0; slot < 2; slot++) {
            hits[slot] = device->functions->collect(device, slot, 0, &(double){0}, &error);
            assert_succeeds(hits[slot]);
            assert_in_range(hits[slot]->count, 1, HITS_MAX);
        }
        bool mined[NONCES] = {false};
        for (uint32_t i = 0; i < hits[0]->count; i++)
            mined[hits[0]->index[i]] = true;
        for (uint32_t i = 0; i < hits[1]->count; i++, solutions++)
            missed += !mined[hits[1]->index[i]];
    }
    device->functions->close(device);
    print_message("%s missed %lu of %lu solutions\n", kernel, missed, solutions);
    assert_true(missed < solutions / 100000);
}

int main(int argc, char **argv) {
    kernel = argc > 1 ? argv[1] : "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_mining_form_misses_under_one_in_100000)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
