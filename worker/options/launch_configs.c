// Where a device's setup comes from: the flags, over the cache, over a fresh tuning.
#include "common/log.h"
#include "common/memory.h"
#include "worker/device/self_test.h"
#include "worker/device/tuner.h"
#include "worker/device/tuning_cache.h"
#include "worker/options/options.h"

enum { TUNING_SECONDS = 16 }; // At most, for one algorithm.

bool setups_override(struct device *device, const struct options *options, const struct algo *algo,
                     struct error *error) {
    struct setup setup = device->setups[algo_index(algo)];
    if (*options->kernel)
        COPY_TEXT(setup.kernel, options->kernel);
    if (options->block)
        setup.block = (unsigned)options->block;
    if (options->block || options->grid)
        setup.grid = (unsigned)options->grid;
    if (options->launch_ms > 0)
        setup.launch_seconds = options->launch_ms / 1000;
    return device_set_up(device, algo, setup, error) && trial_known_answer(device, algo, error);
}

// For a setup that has just passed its known answer, and need not again unless a flag changes it.
static bool apply_flags(struct device *device, const struct options *options,
                        const struct algo *algo, struct error *error) {
    bool changes = options->block || options->grid || options->launch_ms > 0;
    return !changes || setups_override(device, options, algo, error);
}

static bool load(struct device *device, const struct options *options, const struct algo *algo,
                 struct error *error) {
    struct setup cached;
    return tuning_cache_load(options->cache_dir, device, algo->name, &cached, error) &&
           device_set_up(device, algo, cached, error) && trial_known_answer(device, algo, error);
}

static bool save(const struct device *device, const struct options *options,
                 const struct algo *algo, struct error *error) {
    return tuning_cache_save(options->cache_dir, device, algo->name,
                             &device->setups[algo_index(algo)], error);
}

bool setups_tune(struct device *device, const struct options *options, const struct algo *algo,
                 const struct patience *patience, struct error *error) {
    // Another process on this host may have tuned the same kind of card by now.
    if (load(device, options, algo, error))
        return apply_flags(device, options, algo, error);
    log_info("%s is being tuned for %s, as %s", device->name, algo->name, error->message);
    // A kernel that faults spoils the GPU's context for those that are tried after it.
    if (!tune(device, algo, TUNING_SECONDS, patience, error))
        return fail(error, "%s; --kernel tries one kernel alone", error->message);
    bool whole = patience_lasts(patience, algo) || fail(error, "its work has changed");
    if (!whole || !save(device, options, algo, error))
        log_warning("%s will be tuned again next time: %s", device->name, error->message);
    return setups_override(device, options, algo, error);
}

bool setups_choose(struct device *device, const struct options *options, const struct algo *algo,
                   struct error *error) {
    return *options->kernel ? setups_override(device, options, algo, error)
                            : setups_tune(device, options, algo, NULL, error);
}

bool setups_recall(struct device *device, const struct options *options, const struct algo *algo,
                   bool *untuned, struct error *error) {
    *untuned = false;
    if (options->algo || *options->kernel)
        return setups_choose(device, options, algo, error);
    if (load(device, options, algo, error))
        return apply_flags(device, options, algo, error);
    device->setups[algo_index(algo)] = (struct setup){0};
    *untuned = setups_override(device, options, algo, error);
    // If the first kernel will not do, tuning may find another that will.
    return *untuned || setups_choose(device, options, algo, error);
}

static bool tune_again(struct device *device, const struct options *options,
                       const struct algo *algo, struct error *error) {
    if (!tune(device, algo, TUNING_SECONDS, NULL, error) || !save(device, options, algo, error))
        return false;
    const struct setup *setup = &device->setups[algo_index(algo)];
    printf("%s on %s (%s): %s: %s\n", algo->name, device->name, device->model,
           setup_text(setup).text, hashrate_text(setup->speed).text);
    return true;
}

static bool tune_device(struct device *device, const struct options *options, struct error *error) {
    return options->only_ecm ? ecm_tune(device, options, error)
                             : devices_each_algo(device, options, tune_again, error);
}

bool run_tune(const struct invocation *invocation, struct error *error) {
    return devices_visit(invocation->options, tune_device, error);
}
