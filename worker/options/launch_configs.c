#include "worker/options/launch_configs.h"

#include "common/memory.h"
#include "worker/device/mining_workload.h"

bool launch_configs_override(struct device *device, const struct worker_options *options,
                             const struct algo *algo, struct error *error) {
    struct workload workload = mining_workload(device, algo);
    struct launch_config config = *workload.config;
    if (*options->kernel)
        COPY_TEXT(config.kernel, options->kernel);
    if (options->block)
        config.block = (unsigned)options->block;
    if (options->block || options->grid)
        config.grid = (unsigned)options->grid;
    if (options->launch_ms > 0)
        config.launch_seconds = options->launch_ms / 1000;
    return tuner_apply(&workload, config, error);
}

// A tuned config has just passed its self-test, and needs another only if a flag changes it.
static bool override_tuned(struct device *device, const struct worker_options *options,
                           const struct algo *algo, struct error *error) {
    bool changes = options->block || options->grid || options->launch_ms > 0;
    return !changes || launch_configs_override(device, options, algo, error);
}

bool launch_configs_tune(struct device *device, const struct worker_options *options,
                         const struct algo *algo, struct cancel_check *cancel,
                         struct error *error) {
    struct workload workload = mining_workload(device, algo);
    return tuner_load_or_search(&workload, options->cache_dir, cancel, error) &&
           override_tuned(device, options, algo, error);
}

bool launch_configs_choose(struct device *device, const struct worker_options *options,
                           const struct algo *algo, struct error *error) {
    return *options->kernel ? launch_configs_override(device, options, algo, error)
                            : launch_configs_tune(device, options, algo, NULL, error);
}

bool launch_configs_choose_lazily(struct device *device, const struct worker_options *options,
                                  const struct algo *algo, bool *untuned, struct error *error) {
    *untuned = false;
    if (options->algo || *options->kernel)
        return launch_configs_choose(device, options, algo, error);
    struct workload workload = mining_workload(device, algo);
    if (tuner_load(&workload, options->cache_dir, error))
        return override_tuned(device, options, algo, error);
    *workload.config = (struct launch_config){0};
    *untuned = launch_configs_override(device, options, algo, error);
    // If the first kernel fails, tuning may find another that works.
    return *untuned || launch_configs_choose(device, options, algo, error);
}

// --kernel, --block and --grid are for mining, unless the worker does nothing but factor.
struct ecm_options launch_configs_for_ecm(const struct worker_options *options) {
    struct launch_config config = {.launch_seconds = options->launch_ms / 1000};
    if (options->only_ecm) {
        COPY_TEXT(config.kernel, options->kernel);
        config.block = (unsigned)options->block;
        config.grid = (unsigned)options->grid;
    }
    return (struct ecm_options){options->cache_dir, config, .pauses = options->pause_ms > 0};
}
