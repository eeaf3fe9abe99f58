// Tuning and timing, on a pretend GPU whose speeds the test decides.
#include "tests/unit/testing.h"

#include "common/memory.h"
#include "kernels/bytes.h"
#include "kernels/table.h"
#include "worker/device/mining_workload.h"
#include "worker/device/self_test.h"

// Speeds differ thirtyfold, so that no load on the host can change their order. "quick" is the
// fastest kernel. "sound" is best at 256 threads and at 384, where it does not fit. Either is best
// with a grid of 20.
struct pretend_gpu {
    struct device device;
    struct device_functions functions;
    bool quick_is_faulty, sound_is_faulty;
    int templates;
    struct hits hits[DEVICE_SLOTS];
};

static struct pretend_gpu gpu;

static size_t pretend_kernels(struct device *device, const struct algo *algo,
                              struct kernel_choice choices[KERNELS_MAX]) {
    choices[0] = (struct kernel_choice){"sound", 128, 512};
    choices[1] = (struct kernel_choice){"quick", 128, 128};
    return 2;
}

static bool is_quick(const struct launch_config *config) {
    return strcmp(config->kernel, "quick") == 0;
}

// Each launch is one grain and takes no time, so the measured speed is in step with the grain.
static bool pretend_prepare(struct device *device, const struct algo *algo, struct error *error) {
    struct launch_config *config = &device->configs[0];
    config->grid = config->grid ? config->grid : 10;
    uint32_t block_grain = config->block == 256 || config->block == 384 ? 30 : 1;
    config->grain = 2048 * (is_quick(config) ? 900 : block_grain) * (config->grid == 20 ? 30 : 1);
    error_set(error, "it does not fit");
    return config->block != 384;
}

static bool pretend_submit(struct device *device, unsigned slot, const struct algo *algo,
                           const struct launch *launch, struct error *error) {
    struct hits *hits = &gpu.hits[slot];
    hits->count = 0;
    bool faulty = is_quick(&device->configs[0]) ? gpu.quick_is_faulty : gpu.sound_is_faulty;
    bool timing = load_be64(launch->target) == UINT64_C(1) << 32;
    const struct cpu_kernel *const *kernel = algo_kernels(algo)->cpu;
    while (!(*kernel)->supported())
        kernel++;
    if (!faulty && !timing)
        (*kernel)->search(launch, 0, launch->count, hits);
    return true;
}

static const struct hits *pretend_collect(struct device *device, unsigned slot, double expected,
                                          double *busy, struct error *error) {
    *busy += 1e9; // So that launches never grow past one grain.
    return &gpu.hits[slot];
}

static void pretend(bool quick_is_faulty, bool sound_is_faulty) {
    gpu = (struct pretend_gpu){
        .device = {&gpu.functions, "gpu0"},
        .functions = {pretend_prepare, pretend_submit, pretend_collect, pretend_kernels},
        .quick_is_faulty = quick_is_faulty,
        .sound_is_faulty = sound_is_faulty,
    };
}

static bool tune_pretend(bool quick_is_faulty, bool sound_is_faulty, struct error *error) {
    pretend(quick_is_faulty, sound_is_faulty);
    struct workload workload = mining_workload(&gpu.device, &qpow_algo);
    return tuner_search(&workload, NULL, error);
}

static void the_fastest_kernel_wins(void **state) {
    struct error error;
    assert_succeeds(tune_pretend(false, false, &error));
    assert_string_equal(gpu.device.configs[0].kernel, "quick");
}

static void a_kernel_that_is_wrong_or_does_not_fit_cannot_win(void **state) {
    struct error error;
    assert_succeeds(tune_pretend(true, false, &error));
    assert_contains(launch_config_text(&gpu.device.configs[0]).text, "sound, 20 blocks of 256");
}

static void with_no_right_kernel_tuning_fails(void **state) {
    struct error error;
    assert_false(tune_pretend(true, true, &error));
    assert_contains(error.message, "no qpow kernel works");
}

static bool is_second_attempt(void *attempts) {
    return ++*(int *)attempts == 2;
}

static void once_cancelled_the_best_so_far_wins(void **state) {
    struct error error;
    pretend(false, false);
    struct workload workload = mining_workload(&gpu.device, &qpow_algo);
    struct cancel_check cancel = {is_second_attempt, &(int){0}};
    assert_succeeds(tuner_search(&workload, &cancel, &error));
    assert_true(cancel.cancelled);
    assert_contains(launch_config_text(workload.config).text, "sound, 10 blocks of 512");
}

// The workload of a kind that does not explore, as ECM's does not.
static struct workload plain_workload(void) {
    static struct workload_kind kind;
    struct workload workload = mining_workload(&gpu.device, &qpow_algo);
    kind = *workload.kind;
    kind.explores = false;
    workload.kind = &kind;
    return workload;
}

static void without_exploring_the_first_failure_ends_the_tuning(void **state) {
    struct error error;
    pretend(false, false);
    struct workload workload = plain_workload();
    assert_false(tuner_search(&workload, NULL, &error));
    assert_string_equal(error.message, "it does not fit");
    assert_int_equal(workload.config->block, 384);
}

static size_t only_the_quick_kernel(struct device *device, const struct algo *algo,
                                    struct kernel_choice choices[KERNELS_MAX]) {
    choices[0] = (struct kernel_choice){"quick", 128, 128};
    return 1;
}

static void without_exploring_no_larger_grid_is_tried(void **state) {
    struct error error;
    pretend(false, false);
    gpu.functions.kernels = only_the_quick_kernel;
    struct workload workload = plain_workload();
    assert_succeeds(tuner_search(&workload, NULL, &error));
    assert_contains(launch_config_text(workload.config).text, "quick, 10 blocks of 128");
}

// The device fails, and so ends the measurement, once it has been through three templates.
static bool submit_short_nonces(struct device *device, unsigned slot, const struct algo *algo,
                                const struct launch *launch, struct error *error) {
    static struct launch last;
    bool fresh = memcmp(launch->template_bytes, last.template_bytes, TEMPLATE_MAX) != 0;
    assert_true(fresh || load_be32(launch->start) == load_be32(last.start) + last.count);
    assert_true(load_be32(launch->start) + (uint64_t)launch->count - 1 <= UINT32_MAX);
    last = *launch;
    gpu.templates += fresh;
    error_set(error, "enough");
    return gpu.templates <= 3;
}

static void timing_goes_on_past_the_last_nonce(void **state) {
    struct error error;
    struct speed_measurement measured;
    pretend(false, false);
    gpu.functions.submit = submit_short_nonces;
    gpu.device.configs[algo_index(&quark_algo)].grain = LAUNCH_MAX;
    assert_false(self_test_speed(&gpu.device, &quark_algo, false, 1000, &measured, &error));
    assert_string_equal(error.message, "enough");
}

static bool submit_abandoning(struct device *device, unsigned slot, const struct algo *algo,
                              const struct launch *launch, struct error *error) {
    gpu.hits[slot].abandoned = launch->count - launch->count / 4;
    return true;
}

static void timing_counts_only_finished_hashes(void **state) {
    struct error error;
    struct speed_measurement measured;
    pretend(false, false);
    gpu.functions.submit = submit_abandoning;
    gpu.device.configs[algo_index(&quark_algo)].grain = 2048;
    assert_succeeds(self_test_speed(&gpu.device, &quark_algo, false, 0.01, &measured, &error));
    assert_true(measured.hashes > 0 && measured.nonces == 4 * measured.hashes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_fastest_kernel_wins),
        cmocka_unit_test(a_kernel_that_is_wrong_or_does_not_fit_cannot_win),
        cmocka_unit_test(with_no_right_kernel_tuning_fails),
        cmocka_unit_test(once_cancelled_the_best_so_far_wins),
        cmocka_unit_test(without_exploring_the_first_failure_ends_the_tuning),
        cmocka_unit_test(without_exploring_no_larger_grid_is_tried),
        cmocka_unit_test(timing_goes_on_past_the_last_nonce),
        cmocka_unit_test(timing_counts_only_finished_hashes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
