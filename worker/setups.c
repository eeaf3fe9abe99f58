// Where a device's setup comes from: the flags, over the cache, over a fresh tuning.
#include "common/log.h"
#include "common/memory.h"
#include "worker/device/trial.h"
#include "worker/device/tune.h"
#include "worker/options.h"
#include "worker/tuning_cache.h"

enum { TUNING_SECONDS = 16 }; // For all the algorithms together.

static double tuning_share(const struct options *options) {
    int algos = 0;
    for (size_t i = 0; algo_at(i); i++)
        algos += options_include(options, algo_at(i));
    return (double)TUNING_SECONDS / algos;
}

static bool load_or_tune(struct device *device, const struct options *options,
                         const struct algo *algo, struct error *error) {
    struct setup cached;
    if (tuning_cache_load(options->cache_dir, device, algo, &cached, error) &&
        device_set_up(device, algo, cached, error) && trial_known_answer(device, algo, error))
        return true;
    log_info("%s is being tuned for %s, as %s", device->name, algo->name, error->message);
    // A kernel that faults spoils the GPU's context for those that are tried after it.
    if (!tune(device, algo, tuning_share(options), error))
        return fail(error, "%s; --kernel tries one kernel alone", error->message);
    if (!tuning_cache_save(options->cache_dir, device, algo, error))
        log_warning("%s will be tuned again next time: %s", device->name, error->message);
    return true;
}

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

bool setups_choose(struct device *device, const struct options *options, const struct algo *algo,
                   struct error *error) {
    return (*options->kernel || load_or_tune(device, options, algo, error)) &&
           setups_override(device, options, algo, error);
}

static bool tune_again(struct device *device, const struct options *options,
                       const struct algo *algo, struct error *error) {
    if (!tune(device, algo, tuning_share(options), error) ||
        !tuning_cache_save(options->cache_dir, device, algo, error))
        return false;
    const struct setup *setup = &device->setups[algo_index(algo)];
    printf("%s on %s (%s): %s: %s\n", algo->name, device->name, device->model,
           setup_text(setup).text, hashrate_text(setup->speed).text);
    return true;
}

bool run_tune(const struct invocation *invocation, struct error *error) {
    return devices_each(invocation->options, tune_again, error);
}
