#include "worker/ecm/engine.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "worker/device/tuner.h"
#include "worker/ecm/self_test.h"
#include "worker/ecm/workload.h"

struct ecm_engine {
    struct device *device;
    struct ecm_options options;
    struct ecm_context contexts[ECM_WIDTHS]; // `device` is NULL until the width is prepared.
    struct ecm_exponent *exponent;           // The latest batch's, kept for the next batch.
};

bool ecm_can_run(struct device *device, unsigned width) {
    return ecm_backend_of(device)->prepare(device, width, &(struct launch_config){0},
                                           &(struct error){""});
}

struct ecm_engine *ecm_engine_open(struct device *device, struct ecm_options options) {
    struct ecm_engine *engine = allocate(sizeof *engine);
    engine->device = device;
    engine->options = options;
    return engine;
}

void ecm_engine_close(struct ecm_engine *engine) {
    if (engine)
        ecm_exponent_release(engine->exponent);
    free(engine);
}

// The options come first, then the tuning cache, and then a fresh tuning.
static bool choose_config(struct ecm_context *context, const struct ecm_options *options,
                          struct error *error) {
    struct workload workload = ecm_workload(context);
    struct launch_config named = options->config;
    if (!*named.kernel && !named.block && !named.grid)
        return tuner_load_or_search(&workload, options->cache_dir, error);
    named.launch_seconds = 0; // Speed is always measured with launches of the usual length.
    return tuner_apply(&workload, named, error) &&
           ecm_self_test_speed(context, &context->config.speed, error);
}

static struct ecm_context new_context(const struct ecm_engine *engine, unsigned width) {
    return (struct ecm_context){engine->device, ecm_backend_of(engine->device), ecm_width(width)};
}

bool ecm_engine_prepare(struct ecm_engine *engine, unsigned width, struct ecm_capacity *capacity,
                        struct error *error) {
    struct ecm_context *context = &engine->contexts[ecm_width_index(width)];
    if (!context->device) {
        struct ecm_context chosen = new_context(engine, width);
        if (!choose_config(&chosen, &engine->options, error))
            return false;
        *context = chosen;
    }
    context->config.launch_seconds = engine->options.config.launch_seconds;
    context->cached_exponent = &engine->exponent;
    context->pauses = engine->options.pauses;
    *capacity = (struct ecm_capacity){context->config.grain, context->config};
    return true;
}

bool ecm_engine_tune(struct ecm_engine *engine, unsigned width, struct ecm_capacity *capacity,
                     struct error *error) {
    struct ecm_context context = new_context(engine, width);
    struct workload workload = ecm_workload(&context);
    if (!tuner_retune(&workload, engine->options.cache_dir, error))
        return false;
    engine->contexts[ecm_width_index(width)] = context;
    return ecm_engine_prepare(engine, width, capacity, error);
}

bool ecm_engine_check(struct ecm_engine *engine, unsigned width, struct error *error) {
    return ecm_self_test_run(&engine->contexts[ecm_width_index(width)], error);
}

static unsigned width_of(const struct ecm_run *run) {
    return ecm_width(mpz_sizeinbase(run->n, 2));
}

static bool check_run(const struct ecm_run *run, unsigned width, struct error *error) {
    if (mpz_even_p(run->n) || mpz_cmp_ui(run->n, 1) <= 0 ||
        mpz_sizeinbase(run->n, 2) > ECM_BITS_MAX)
        return fail(error, "a number must be odd, above 1 and of at most %d bits", ECM_BITS_MAX);
    if (width_of(run) != width)
        return fail(error, "a batch's numbers must have one width, not %u and %u bits", width,
                    width_of(run));
    return (run->count > 0 && run->first_sigma >= ECM_SIGMA_MIN &&
            run->count - 1 <= ECM_SIGMA_MAX - run->first_sigma) ||
           fail(error, "a run must have curves, with sigmas from %d to %" PRIu32, ECM_SIGMA_MIN,
                ECM_SIGMA_MAX);
}

static bool check_batch(struct ecm_bounds bounds, const struct ecm_run *runs, size_t run_count,
                        struct error *error) {
    if (bounds.b1 < ECM_B1_MIN || bounds.b1 > ECM_B1_MAX)
        return fail(error, "B1 must be from %d to %" PRIu64, ECM_B1_MIN, ECM_B1_MAX);
    if (bounds.b2 != 0 && (bounds.b2 <= bounds.b1 || bounds.b2 > ECM_B2_MAX))
        return fail(error, "B2 must be 0, or above B1 and at most %" PRIu64, ECM_B2_MAX);
    for (size_t i = 0; i < run_count; i++)
        if (!check_run(&runs[i], width_of(runs), error))
            return false;
    return run_count > 0 || fail(error, "a batch must have curves");
}

// An exponent takes 0.18 bytes for each unit of B1, and GMP's scratch for making it more than as
// much again.
static uint64_t exponent_bytes(const struct ecm_engine *engine, uint64_t b1) {
    uint64_t held = engine->exponent ? engine->exponent->b1 : 0;
    return held == b1 ? 0 : b1 / 2 - MIN(b1 / 2, held / 6);
}

uint64_t ecm_batch_host_bytes(const struct ecm_engine *engine, struct ecm_bounds bounds,
                              unsigned width, uint32_t curves) {
    enum { PROGRAM_BYTES = 4 << 20, NUMBERS_PER_CURVE = 2 * 4 };
    const struct ecm_context *context = &engine->contexts[ecm_width_index(width)];
    uint64_t tables = context->backend == ecm_cpu_backend() ? context->config.grain : 0;
    uint64_t numbers = (uint64_t)curves * NUMBERS_PER_CURVE + tables * ecm_plan_for(bounds).slots;
    return exponent_bytes(engine, bounds.b1) + PROGRAM_BYTES + numbers * width / CHAR_BIT;
}

struct ecm_batch *ecm_batch_begin(struct ecm_engine *engine, struct ecm_bounds bounds,
                                  const struct ecm_run *runs, size_t run_count,
                                  struct error *error) {
    if (!check_batch(bounds, runs, run_count, error) ||
        !ecm_engine_prepare(engine, width_of(runs), &(struct ecm_capacity){0}, error))
        return NULL;
    return ecm_batch_new(&engine->contexts[ecm_width_index(width_of(runs))], bounds, runs,
                         run_count);
}
