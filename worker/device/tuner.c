#include "worker/device/tuner.h"

#include <math.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/device/self_test.h"

#define TRIAL_SECONDS 0.25

// What a setup must gain to replace an earlier one: the noise of a trial, and for shorter launches
// also the host CPU that they cost.
#define MARGIN 0.003
#define LAUNCH_MARGIN 0.01

static const unsigned grid_factors[] = {2, 4};
static const double launch_factors[] = {0.75, 0.5};

struct tuning {
    struct device *device;
    const struct algo *algo;
    const struct patience *patience;
    unsigned trial, trials;
    double deadline;
    struct launch_config best;
    struct error *error; // The latest trial's failure.
};

struct launch_config_text launch_config_text(const struct launch_config *config) {
    struct launch_config_text result;
    char shape[48] = "";
    if (config->block)
        snprintf(shape, sizeof shape, ", %u blocks of %u", config->grid, config->block);
    snprintf(result.text, sizeof result.text, "%.20s%s, %.2g ms launches", config->kernel, shape,
             1000 * launch_config_seconds(config));
    return result;
}

static void try_setup(struct tuning *tuning, struct launch_config wanted, double margin) {
    struct device *device = tuning->device;
    const struct algo *algo = tuning->algo;
    struct launch_config *config = &device->configs[algo_index(algo)];
    if (!patience_lasts(tuning->patience, algo))
        tuning->deadline = 0;
    // Half of each trial's share of the time is for its known answer and its warm-up.
    double share = (tuning->deadline - clock_steady()) / (tuning->trials - tuning->trial++);
    if (share <= 0 && tuning->best.speed > 0)
        return;
    struct speed_measurement measured;
    if (!device_configure(device, algo, wanted, tuning->error) ||
        !self_test_run(device, algo, tuning->error) ||
        !self_test_speed(device, algo, false, fmax(fmin(share / 2, TRIAL_SECONDS), 0.02), &measured,
                         tuning->error)) {
        log_warning("%s tuning %s, %u of %u: %s: %s", device->name, algo->name, tuning->trial,
                    tuning->trials, launch_config_text(config).text, tuning->error->message);
        return;
    }
    config->speed = measured_speed(&measured);
    log_info("%s tuning %s, %u of %u: %s: %s", device->name, algo->name, tuning->trial,
             tuning->trials, launch_config_text(config).text, hashrate_text(config->speed).text);
    if (config->speed > tuning->best.speed * (1 + margin))
        tuning->best = *config;
}

static unsigned block_sizes(const struct kernel_choice *choice) {
    return choice->group ? choice->block_max / choice->group : 1;
}

static void refine(struct tuning *tuning) {
    struct launch_config base = tuning->best;
    for (size_t i = 0; i < COUNT_OF(grid_factors); i++) {
        struct launch_config wider = base;
        wider.grid *= grid_factors[i];
        try_setup(tuning, wider, MARGIN);
    }
    base = tuning->best;
    for (size_t i = 0; i < COUNT_OF(launch_factors); i++) {
        base.launch_seconds = LAUNCH_SECONDS_MAX * launch_factors[i];
        try_setup(tuning, base, LAUNCH_MARGIN);
    }
}

bool tune(struct device *device, const struct algo *algo, double seconds,
          const struct patience *patience, struct error *error) {
    struct tuning tuning = {device, algo, patience, .deadline = clock_steady() + seconds,
                            .error = error};
    struct kernel_choice choices[KERNELS_MAX];
    size_t count = device->functions->kernels(device, algo, choices);
    bool has_grid = count > 0 && choices[0].group;
    tuning.trials = has_grid ? COUNT_OF(grid_factors) + COUNT_OF(launch_factors) : 0;
    for (size_t i = 0; i < count; i++)
        tuning.trials += block_sizes(&choices[i]);

    for (const struct kernel_choice *choice = choices; choice < choices + count; choice++) {
        for (unsigned groups = block_sizes(choice); groups > 0; groups--) {
            struct launch_config config = {.block = groups * choice->group};
            COPY_TEXT(config.kernel, choice->name);
            try_setup(&tuning, config, MARGIN);
        }
    }
    if (count > 0 && tuning.best.speed == 0)
        return fail(error, "no %s kernel works: %s", algo->name, error->message);
    if (has_grid)
        refine(&tuning);
    // With no kernel to try, this is what says why.
    return device_configure(device, algo, tuning.best, error);
}
