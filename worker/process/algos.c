#include "worker/process/algos.h"

#include "common/log.h"
#include "worker/device/self_test.h"
#include "worker/options/devices.h"
#include "worker/options/launch_configs.h"
#include "worker/process/idle.h"

#define SPEED_TEST_SECONDS 0.05

static bool measure(const struct shared_state *shared, const struct algo *algo,
                    struct speed_measurement *measured, struct error *error) {
    struct device *device = shared->device;
    if (!self_test_speed(device, algo, false, SPEED_TEST_SECONDS, measured, error))
        return false;
    struct launch_config *config = &device->configs[algo_index(algo)];
    config->speed = measured_speed(measured);
    log_info("%s (%s) passed its %s known answer: %s: about %s", shared->request.worker,
             device->model, algo->name, launch_config_text(config).text,
             hashrate_text(config->speed).text);
    return true;
}

// The server sizes leases and shares by these speeds, so they must allow for --pause-ms.
static void offer(struct shared_state *shared, const struct algo *algo,
                  const struct speed_measurement *measured) {
    size_t index = algo_index(algo);
    double launch = launch_config_seconds(&shared->device->configs[index]);
    double seconds = measured->seconds * (launch + shared->options->pause_ms / 1000) / launch;
    shared->request.algos[index] = true;
    shared->request.speeds[index] = (double)measured->hashes / seconds;
    shared->nonces_per_second[index] = (double)measured->nonces / seconds;
}

static bool add_algo(struct offered_algos *algos, const struct algo *algo, struct error *error) {
    struct shared_state *shared = algos->shared;
    bool *untuned = &algos->untuned[algo_index(algo)];
    struct speed_measurement measured;
    if (!launch_configs_choose_lazily(shared->device, shared->options, algo, untuned, error) ||
        !measure(shared, algo, &measured, error))
        return false;
    offer(shared, algo, &measured);
    return true;
}

bool offered_algos_open(struct offered_algos *algos, struct shared_state *shared,
                        struct error *error) {
    *algos = (struct offered_algos){shared};
    bool first = true;
    for (size_t i = 0; algo_at(i); i++) {
        if (!devices_include(shared->device, shared->options, algo_at(i)))
            continue;
        if (first)
            shared->algo = i;
        first = false;
        if (!add_algo(algos, algo_at(i), error))
            return false;
    }
    return true;
}

// Somebody is waiting for an exact lease's answer, so it is searched without tuning first.
const struct algo *offered_algos_to_tune(const struct offered_algos *algos) {
    const struct held_lease *current = algos->shared->leases.current;
    const struct lease_terms *terms = current ? &current->lease.terms : NULL;
    return terms && !terms->exact && algos->untuned[algo_index(terms->algo)] ? terms->algo : NULL;
}

static bool has_work_changed(void *context) {
    const struct offered_algos *algos = context;
    pthread_mutex_lock(&algos->shared->mutex);
    bool changed = offered_algos_to_tune(algos) != algo_at(algos->shared->algo);
    pthread_mutex_unlock(&algos->shared->mutex);
    return changed;
}

bool offered_algos_tune(struct offered_algos *algos, struct error *error) {
    struct shared_state *shared = algos->shared;
    const struct algo *algo = algo_at(shared->algo);
    struct cancel_check cancel = {has_work_changed, algos};
    struct speed_measurement measured;
    idle_begin_tuning(shared);
    // This looks in the cache again, as another process may have tuned the same model by now.
    bool tuned = launch_configs_tune(shared->device, shared->options, algo, &cancel, error) &&
                 measure(shared, algo, &measured, error);
    idle_end_tuning(shared);
    if (tuned)
        offer(shared, algo, &measured);
    algos->untuned[algo_index(algo)] = false;
    return tuned;
}
