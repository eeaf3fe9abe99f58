// The factoring engine for a test program: on the CPU or, given "gpu" and perhaps a pattern of
// tests, on gpu0.
#pragma once

#include "common/memory.h"
#include "tests/unit/ecm_numbers.h"
#include "tests/unit/vectors.h"
#include "worker/ecm/engine.h"

static struct device *device;
static struct ecm_engine *engine;

static inline bool open_engine(int argc, char **argv) {
    struct error error;
    bool on_gpu = argc > 1 && strcmp(argv[1], "gpu") == 0;
    if (!(device = on_gpu ? gpu_open(0, &error) : cpu_open(3))) {
        puts(error.message);
        return false;
    }
    // Naming the kernel skips tuning. Small launches are for compute-sanitizer.
    struct ecm_options options = {"", {.block = argc > 2 ? 64 : 0, .grid = argc > 2 ? 2 : 0}};
    COPY_TEXT(options.config.kernel, on_gpu ? "mma" : "portable");
    cmocka_set_test_filter(argc > 2 ? argv[2] : NULL);
    engine = ecm_engine_open(device, options);
    return true;
}

static inline void close_engine(void) {
    ecm_engine_close(engine);
    device->functions->close(device);
}

static inline void run_to_end(struct ecm_batch *batch) {
    struct error error;
    while (!ecm_batch_done(batch)) {
        double busy = 0, before = ecm_batch_progress(batch);
        assert_succeeds(ecm_batch_advance(batch, &busy, &error));
        assert_between(ecm_batch_progress(batch), before, 1);
    }
    assert_true(ecm_batch_progress(batch) == 1);
}

static inline struct ecm_batch *complete(struct ecm_bounds bounds, const struct ecm_run *runs,
                                         size_t count) {
    struct error error;
    struct ecm_batch *batch = ecm_batch_begin(engine, bounds, runs, count, &error);
    assert_succeeds(batch);
    run_to_end(batch);
    return batch;
}

// Gives `check` EDGE_MODULI runs of each width, of which one is longer than a warp.
static inline void at_the_edges_of_each_width(void (*check)(const struct ecm_run *runs)) {
    uint64_t seed = 1;
    for (size_t width = 0; width < ECM_WIDTHS; width++) {
        mpz_t numbers[EDGE_MODULI];
        struct ecm_run runs[EDGE_MODULI];
        for (unsigned i = 0; i < EDGE_MODULI; i++) {
            mpz_init(numbers[i]);
            set_edge_modulus(numbers[i], ecm_width_at(width), i, &seed);
            uint32_t count = i == 1 ? 33 : 1 + i % 3;
            runs[i] = (struct ecm_run){numbers[i], i % 2 ? ECM_SIGMA_MAX - count + 1 : 2, count};
        }
        check(runs);
        for (unsigned i = 0; i < EDGE_MODULI; i++)
            mpz_clear(numbers[i]);
    }
}

static inline uint32_t whole_of(const cJSON *vector, const char *field) {
    return (uint32_t)cJSON_GetNumberValue(json_find(vector, field));
}
