// Where a device's setup comes from: the flags, over the cache, over a fresh tuning.
#include "common/log.h"
#include "common/memory.h"
#include "worker/device/self_test.h"
#include "worker/device/tuner.h"
#include "worker/device/tuning_cache.h"
#include "worker/options/options.h"

enum { TUNING_SECONDS = 16 }; // At most, for one algorithm.

bool launch_configs_override(struct device *device, const struct options *options,
                             const struct algo *algo, struct error *error) {
    struct launch_config config = device->configs[algo_index(algo)];
    if (*options->kernel)
        COPY_TEXT(config.kernel, options->kernel);
    if (options->block)
        config.block = (unsigned)options->block;
    if (options->block || options->grid)
        config.grid = (unsigned)options->grid;
    if (options->launch_ms > 0)
        config.launch_seconds = options->launch_ms / 1000;
    return device_configure(device, algo, config, error) && self_test_run(device, algo, error);
}

// For a setup that has just passed its known answer, and need not again unless a flag changes it.
static bool apply_flags(struct device *device, const struct options *options,
                        const struct algo *algo, struct error *error) {
    bool changes = options->block || options->grid || options->launch_ms > 0;
    return !changes || launch_configs_override(device, options, algo, error);
}

static bool load(struct device *device, const struct options *options, const struct algo *algo,
                 struct error *error) {
    struct launch_config cached;
    return tuning_cache_load(options->cache_dir, device, algo->name, &cached, error) &&
           device_configure(device, algo, cached, error) && self_test_run(device, algo, error);
}

static bool save(const struct device *device, const struct options *options,
                 const struct algo *algo, struct error *error) {
    return tuning_cache_save(options->cache_dir, device, algo->name,
                             &device->configs[algo_index(algo)], error);
}

bool launch_configs_tune(struct device *device, const struct options *options,
                         const struct algo *algo, const struct patience *patience,
                         struct error *error) {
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
    return launch_configs_override(device, options, algo, error);
}

bool launch_configs_choose(struct device *device, const struct options *options,
                           const struct algo *algo, struct error *error) {
    return *options->kernel ? launch_configs_override(device, options, algo, error)
                            : launch_configs_tune(device, options, algo, NULL, error);
}

bool launch_configs_recall(struct device *device, const struct options *options,
                           const struct algo *algo, bool *untuned, struct error *error) {
    *untuned = false;
    if (options->algo || *options->kernel)
        return launch_configs_choose(device, options, algo, error);
    if (load(device, options, algo, error))
        return apply_flags(device, options, algo, error);
    device->configs[algo_index(algo)] = (struct launch_config){0};
    *untuned = launch_configs_override(device, options, algo, error);
    // If the first kernel will not do, tuning may find another that will.
    return *untuned || launch_configs_choose(device, options, algo, error);
}

static bool tune_again(struct device *device, const struct options *options,
                       const struct algo *algo, struct error *error) {
    if (!tune(device, algo, TUNING_SECONDS, NULL, error) || !save(device, options, algo, error))
        return false;
    const struct launch_config *config = &device->configs[algo_index(algo)];
    printf("%s on %s (%s): %s: %s\n", algo->name, device->name, device->model,
           launch_config_text(config).text, hashrate_text(config->speed).text);
    return true;
}

static bool tune_device(struct device *device, const struct options *options, struct error *error) {
    return options->only_ecm ? ecm_tune(device, options, error)
                             : devices_each_algo(device, options, tune_again, error);
}

bool run_tune(const struct invocation *invocation, struct error *error) {
    return devices_visit(invocation->options, tune_device, error);
}
