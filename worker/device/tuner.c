#include "worker/device/tuner.h"

#include <math.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/text.h"
#include "worker/device/tuning_cache.h"

enum { TUNING_SECONDS = 16 };

#define MEASURE_SECONDS_MIN 0.02
#define MEASURE_SECONDS_MAX 0.25
#define SHORT_LAUNCH_MARGIN 0.01 // Shorter launches must also pay for the host CPU that they cost.

static const unsigned grid_factors[] = {2, 4};
static const double launch_factors[] = {0.75, 0.5};

struct tuning {
    const struct workload *workload;
    struct cancel_check *cancel;
    unsigned attempt, attempts;
    double deadline;
    struct launch_config best;
    bool failed;         // The tuning cannot go on.
    struct error *error; // The latest attempt's failure.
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

static bool prepare(const struct workload *workload, struct launch_config config,
                    struct error *error) {
    *workload->config = config;
    return workload->kind->prepare(workload, error);
}

bool tuner_apply(const struct workload *workload, struct launch_config config,
                 struct error *error) {
    return prepare(workload, config, error) && workload->kind->self_test(workload, error);
}

static bool is_cancelled(struct cancel_check *cancel) {
    if (cancel && !cancel->cancelled)
        cancel->cancelled = cancel->should_cancel(cancel->context);
    return cancel && cancel->cancelled;
}

static void log_attempt(const struct tuning *tuning, bool passed) {
    const struct workload *workload = tuning->workload;
    struct short_text speed = hashrate_text(workload->config->speed);
    log_line(passed ? LOG_INFO : LOG_WARNING, "%s tuning %s, %u of %u: %s: %s",
             workload->device->name, workload->name, tuning->attempt, tuning->attempts,
             launch_config_text(workload->config).text,
             passed ? speed.text : tuning->error->message);
}

static void try_config(struct tuning *tuning, struct launch_config config, double margin) {
    const struct workload *workload = tuning->workload;
    double left = is_cancelled(tuning->cancel) ? 0 : tuning->deadline - clock_steady();
    double share = left / (tuning->attempts - tuning->attempt++);
    if (tuning->failed || (share <= 0 && tuning->best.speed > 0))
        return;
    // The other half of an attempt's share of the time is for its self-test and its warm-up.
    double seconds = fmax(fmin(share / 2, MEASURE_SECONDS_MAX), MEASURE_SECONDS_MIN);
    bool passed = tuner_apply(workload, config, tuning->error) &&
                  workload->kind->measure(workload, seconds, tuning->error);
    if (workload->kind->explores)
        log_attempt(tuning, passed);
    else
        tuning->failed = !passed;
    if (passed && workload->config->speed > tuning->best.speed * (1 + margin))
        tuning->best = *workload->config;
}

static unsigned block_sizes(const struct kernel_choice *choice) {
    return choice->group ? choice->block_max / choice->group : 1;
}

static void try_block_sizes(struct tuning *tuning, const struct kernel_choice *choice) {
    for (unsigned groups = block_sizes(choice); groups > 0; groups--) {
        struct launch_config config = {.block = groups * choice->group};
        COPY_TEXT(config.kernel, choice->name);
        try_config(tuning, config, tuning->workload->kind->margin);
    }
}

static void refine_best(struct tuning *tuning) {
    struct launch_config base = tuning->best;
    for (size_t i = 0; i < COUNT_OF(grid_factors); i++) {
        struct launch_config wider = base;
        wider.grid *= grid_factors[i];
        try_config(tuning, wider, tuning->workload->kind->margin);
    }
    base = tuning->best;
    for (size_t i = 0; i < COUNT_OF(launch_factors); i++) {
        base.launch_seconds = LAUNCH_SECONDS_MAX * launch_factors[i];
        try_config(tuning, base, SHORT_LAUNCH_MARGIN);
    }
}

bool tuner_search(const struct workload *workload, struct cancel_check *cancel,
                  struct error *error) {
    struct tuning tuning = {workload, cancel, .deadline = clock_steady() + TUNING_SECONDS,
                            .error = error};
    struct kernel_choice choices[KERNELS_MAX];
    size_t count = workload->kind->kernels(workload, choices);
    bool refines = workload->kind->explores && count > 0 && choices[0].group;
    tuning.attempts = refines ? COUNT_OF(grid_factors) + COUNT_OF(launch_factors) : 0;
    for (size_t i = 0; i < count; i++)
        tuning.attempts += block_sizes(&choices[i]);

    for (size_t i = 0; i < count; i++)
        try_block_sizes(&tuning, &choices[i]);
    if (tuning.failed)
        return false;
    if (count > 0 && tuning.best.speed == 0)
        return fail(error, "no %s kernel works: %s", workload->name, error->message);
    if (refines)
        refine_best(&tuning);
    // If the device has no kernel, `best` is empty, and preparing it fails with the reason.
    return prepare(workload, tuning.best, error);
}

static bool read_cache(const struct workload *workload, const char *cache_dir,
                       struct launch_config *config, struct error *error) {
    return tuning_cache_load(cache_dir, workload->device, workload->cache_name, config, error);
}

static bool write_cache(const struct workload *workload, const char *cache_dir,
                        struct error *error) {
    return tuning_cache_save(cache_dir, workload->device, workload->cache_name, workload->config,
                             error);
}

bool tuner_load(const struct workload *workload, const char *cache_dir, struct error *error) {
    struct launch_config cached;
    return read_cache(workload, cache_dir, &cached, error) && tuner_apply(workload, cached, error);
}

bool tuner_load_or_search(const struct workload *workload, const char *cache_dir,
                          struct cancel_check *cancel, struct error *error) {
    const char *device = workload->device->name;
    bool explores = workload->kind->explores;
    struct launch_config cached;
    if (read_cache(workload, cache_dir, &cached, error)) {
        bool applied = tuner_apply(workload, cached, error);
        if (applied || !explores)
            return applied;
    }
    log_info("%s is being tuned for %s, as %s", device, workload->name, error->message);
    // A kernel that faults spoils the GPU's context for those that are tried after it.
    if (!tuner_search(workload, cancel, error))
        return explores && fail(error, "%s; --kernel tries one kernel alone", error->message);
    bool complete = !is_cancelled(cancel) || fail(error, "its work has changed");
    if (!complete || !write_cache(workload, cache_dir, error))
        log_warning("%s will be tuned again next time: %s", device, error->message);
    return workload->kind->self_test(workload, error);
}

bool tuner_retune(const struct workload *workload, const char *cache_dir, struct error *error) {
    return tuner_search(workload, NULL, error) && write_cache(workload, cache_dir, error);
}
