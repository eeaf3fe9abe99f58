// Where a width's setup comes from: the wishes, over the cache, over a fresh tuning.
#include "worker/ecm/engine.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "worker/device/tuning_cache.h"
#include "worker/ecm/self_test.h"

#define MARGIN 0.01 // What a shape must gain to replace an earlier one.

struct ecm_engine {
    struct device *device;
    struct ecm_wishes wishes;
    struct ecm_rig rigs[ECM_WIDTHS]; // Each has no device until it is prepared.
    struct ecm_exponent *exponent;   // The latest batch's, for the next.
};

bool ecm_can_run(struct device *device, unsigned width) {
    return ecm_backend_of(device)->fit(device, width, &(struct setup){0}, &(struct error){""});
}

struct ecm_engine *ecm_engine_open(struct device *device, struct ecm_wishes wishes) {
    struct ecm_engine *engine = allocate(sizeof *engine);
    engine->device = device;
    engine->wishes = wishes;
    return engine;
}

void ecm_engine_close(struct ecm_engine *engine) {
    if (engine)
        ecm_exponent_release(engine->exponent);
    free(engine);
}

static struct short_text cache_name(const struct ecm_rig *rig) {
    struct short_text name;
    snprintf(name.text, sizeof name.text, "ecm%u", rig->width);
    return name;
}

static bool set_up(struct ecm_rig *rig, struct setup setup, struct error *error) {
    rig->setup = setup;
    return rig->backend->fit(rig->device, rig->width, &rig->setup, error) &&
           ecm_trial_known_answer(rig, error);
}

static bool find_fastest(struct ecm_rig *rig, struct error *error) {
    struct setup shapes[ECM_SHAPES_MAX] = {0}, best = {0};
    size_t count = rig->backend->shapes(rig->device, rig->width, shapes);
    // With no shape to try, fitting an empty one is what says why.
    for (size_t i = 0; i < count || i == 0; i++) {
        if (!set_up(rig, shapes[i], error) || !ecm_trial_speed(rig, error))
            return false;
        if (rig->setup.speed > best.speed * (1 + MARGIN))
            best = rig->setup;
    }
    rig->setup = best;
    return true;
}

static bool save(const struct ecm_rig *rig, const char *cache_dir, struct error *error) {
    return tuning_cache_save(cache_dir, rig->device, cache_name(rig).text, &rig->setup, error);
}

static bool recall(struct ecm_rig *rig, const char *cache_dir, struct error *error) {
    struct setup cached;
    if (tuning_cache_load(cache_dir, rig->device, cache_name(rig).text, &cached, error))
        return set_up(rig, cached, error);
    log_info("%s is being tuned for ecm at %u bits, as %s", rig->device->name, rig->width,
             error->message);
    if (!find_fastest(rig, error))
        return false;
    if (!save(rig, cache_dir, error))
        log_warning("%s will be tuned again next time: %s", rig->device->name, error->message);
    return true;
}

static bool choose(struct ecm_rig *rig, const struct ecm_wishes *wishes, struct error *error) {
    struct setup named = wishes->setup;
    if (!*named.kernel && !named.block && !named.grid)
        return recall(rig, wishes->cache_dir, error);
    named.launch_seconds = 0; // Trials have launches of the usual length.
    return set_up(rig, named, error) && ecm_trial_speed(rig, error);
}

static struct ecm_rig bare_rig(const struct ecm_engine *engine, unsigned width) {
    return (struct ecm_rig){engine->device, ecm_backend_of(engine->device), ecm_width(width)};
}

bool ecm_engine_prepare(struct ecm_engine *engine, unsigned width, struct ecm_capacity *capacity,
                        struct error *error) {
    struct ecm_rig *rig = &engine->rigs[ecm_width_index(width)];
    if (!rig->device) {
        struct ecm_rig chosen = bare_rig(engine, width);
        if (!choose(&chosen, &engine->wishes, error))
            return false;
        *rig = chosen;
    }
    rig->setup.launch_seconds = engine->wishes.setup.launch_seconds;
    rig->kept = &engine->exponent;
    rig->rests = engine->wishes.rests;
    *capacity = (struct ecm_capacity){rig->setup.grain, rig->setup};
    return true;
}

bool ecm_engine_tune(struct ecm_engine *engine, unsigned width, struct ecm_capacity *capacity,
                     struct error *error) {
    struct ecm_rig rig = bare_rig(engine, width);
    if (!find_fastest(&rig, error) || !save(&rig, engine->wishes.cache_dir, error))
        return false;
    engine->rigs[ecm_width_index(width)] = rig;
    return ecm_engine_prepare(engine, width, capacity, error);
}

bool ecm_engine_check(struct ecm_engine *engine, unsigned width, struct error *error) {
    return ecm_trial_known_answer(&engine->rigs[ecm_width_index(width)], error);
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

static bool check_batch(uint64_t b1, const struct ecm_run *runs, size_t run_count,
                        struct error *error) {
    if (b1 < ECM_B1_MIN || b1 > ECM_B1_MAX)
        return fail(error, "B1 must be from %d to %" PRIu64, ECM_B1_MIN, ECM_B1_MAX);
    for (size_t i = 0; i < run_count; i++)
        if (!check_run(&runs[i], width_of(runs), error))
            return false;
    return run_count > 0 || fail(error, "a batch must have curves");
}

struct ecm_batch *ecm_batch_begin(struct ecm_engine *engine, uint64_t b1,
                                  const struct ecm_run *runs, size_t run_count,
                                  struct error *error) {
    if (!check_batch(b1, runs, run_count, error) ||
        !ecm_engine_prepare(engine, width_of(runs), &(struct ecm_capacity){0}, error))
        return NULL;
    if (!engine->exponent || engine->exponent->b1 != b1) {
        ecm_exponent_release(engine->exponent);
        engine->exponent = ecm_exponent_begin(b1);
    }
    return ecm_batch_new(&engine->rigs[ecm_width_index(width_of(runs))], engine->exponent, runs,
                         run_count);
}
