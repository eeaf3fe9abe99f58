// The algorithms that a device process offers its pool, and the tuning that waits until the pool
// has shown which of them it mines.
#include "common/clock.h"
#include "common/log.h"
#include "worker/device/self_test.h"
#include "worker/device/tuner.h"
#include "worker/state/shared_state.h"

#define SPEED_TEST_SECONDS 0.05

static bool measure(const struct shift *shift, const struct algo *algo,
                    struct speed_measurement *measured, struct error *error) {
    struct device *device = shift->device;
    if (!self_test_speed(device, algo, false, SPEED_TEST_SECONDS, measured, error))
        return false;
    struct launch_config *config = &device->configs[algo_index(algo)];
    config->speed = measured_speed(measured);
    log_info("%s (%s) passed its %s known answer: %s: about %s", shift->request.worker,
             device->model, algo->name, launch_config_text(config).text,
             hashrate_text(config->speed).text);
    return true;
}

// Leases and shares are sized by these speeds, so they must allow for the pauses.
static void offer(struct shift *shift, const struct algo *algo,
                  const struct speed_measurement *measured) {
    size_t index = algo_index(algo);
    double launch = launch_config_seconds(&shift->device->configs[index]);
    double seconds = measured->seconds * (launch + shift->options->pause_ms / 1000) / launch;
    shift->request.algos[index] = true;
    shift->request.speeds[index] = (double)measured->hashes / seconds;
    shift->nonces_per_second[index] = (double)measured->nonces / seconds;
}

static bool take_up(struct shift *shift, const struct algo *algo, struct error *error) {
    bool *untuned = &shift->untuned[algo_index(algo)];
    struct speed_measurement measured;
    if (!launch_configs_choose_lazily(shift->device, shift->options, algo, untuned, error) ||
        !measure(shift, algo, &measured, error))
        return false;
    offer(shift, algo, &measured);
    return true;
}

bool shift_take_up_algos(struct shift *shift, struct error *error) {
    const struct algo *first = NULL;
    for (size_t i = 0; algo_at(i); i++) {
        if (!devices_include(shift->device, shift->options, algo_at(i)))
            continue;
        if (!first)
            shift->algo = algo_index(first = algo_at(i));
        if (!take_up(shift, algo_at(i), error))
            return false;
    }
    return true;
}

// A pool is waiting for an exact lease, so that is searched with the setup as it stands.
const struct algo *shift_to_tune(const struct shift *shift) {
    const struct held_lease *current = shift->leases.current;
    const struct lease_terms *terms = current ? &current->lease.terms : NULL;
    return terms && !terms->exact && shift->untuned[algo_index(terms->algo)] ? terms->algo : NULL;
}

static bool is_still_to_tune(void *context) {
    struct shift *shift = context;
    pthread_mutex_lock(&shift->mutex);
    bool still = shift_to_tune(shift) != algo_at(shift->algo);
    pthread_mutex_unlock(&shift->mutex);
    return still;
}

void shift_begin_tuning(struct shift *shift) {
    shift->heartbeat->working = false;
    shift->heartbeat->stats.activity = ACTIVITY_TUNING;
    pthread_mutex_unlock(&shift->mutex);
}

void shift_end_tuning(struct shift *shift) {
    struct heartbeat *heartbeat = shift->heartbeat;
    pthread_mutex_lock(&shift->mutex);
    heartbeat->miner = shift->counters.until = clock_steady();
    heartbeat->stats.activity = ACTIVITY_STARTING;
    heartbeat->working = true;
}

bool shift_tune(struct shift *shift, const struct algo *algo, struct error *error) {
    struct cancel_check patience = {is_still_to_tune, shift};
    struct speed_measurement measured;
    shift_begin_tuning(shift);
    bool tuned = launch_configs_tune(shift->device, shift->options, algo, &patience, error) &&
                 measure(shift, algo, &measured, error);
    shift_end_tuning(shift);
    if (tuned)
        offer(shift, algo, &measured);
    shift->untuned[algo_index(algo)] = false;
    return tuned;
}
