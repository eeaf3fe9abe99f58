// `adit-worker bench`: each device's speed, through the same launches as work for a pool.
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/file.h"
#include "worker/commands/commands.h"
#include "worker/commands/speed_result.h"
#include "worker/device/self_test.h"
#include "worker/options/devices.h"
#include "worker/options/launch_configs.h"

enum { WAVES_PER_BATCH = 4 };

// getrusage() would include the peak of the program that started this one.
static double peak_host_bytes(void) {
    char status[8192];
    const char *line =
        file_read_text("/proc/self/status", status, sizeof status, &(struct error){""})
            ? strstr(status, "VmHWM:")
            : NULL;
    return line ? 1024 * strtod(line + strlen("VmHWM:"), NULL) : NAN;
}

static bool bench_algo(struct device *device, const struct worker_options *options,
                       const struct algo *algo, struct error *error) {
    struct speed_measurement measured;
    if (!launch_configs_choose(device, options, algo, error) ||
        !self_test_speed(device, algo, options->exact, options->seconds, &measured, error))
        return false;
    struct speed_result result = {
        .device = device,
        .config = device->configs[algo_index(algo)],
        .per_second = measured_speed(&measured),
        .seconds = measured.seconds,
        .busy_seconds = measured.busy_seconds,
        .joules = measured.joules,
        .algo = algo,
        .mining = {options->exact, measured.hashes},
    };
    // Nothing on the GPU is freed while a device is open, so what it holds now is its peak.
    result.mining.peak_device_bytes = sensors_process_bytes(device->sensors);
    result.mining.peak_host_bytes = peak_host_bytes();
    speed_result_print(&result, options->json);
    return true;
}

// Stops at the deadline, but not before the benchmark's first launch has come back. With a stage 2,
// it goes on to the end of a wave, so that both stages count in their true proportion.
static bool run_curves(struct ecm_engine *engine, const struct ecm_run *run, double deadline,
                       struct speed_result *result, struct error *error) {
    struct ecm_bounds bounds = {SPEED_RESULT_B1, result->ecm.b2};
    struct ecm_batch *batch = ecm_batch_begin(engine, bounds, run, 1, error);
    if (!batch)
        return false;
    bool ok = true;
    while (ok && !ecm_batch_done(batch) &&
           (clock_steady() < deadline || result->busy_seconds == 0 ||
            (bounds.b2 && ecm_batch_in_wave(batch)))) {
        double busy = 0;
        ok = ecm_batch_advance(batch, &busy, error);
        result->busy_seconds += busy;
        result->ecm.longest_launch_seconds = fmax(result->ecm.longest_launch_seconds, busy);
    }
    result->ecm.curves += ecm_batch_progress(batch) * run->count;
    ecm_batch_free(batch);
    return ok;
}

// A prime with no pattern in its bits. Like a hard composite, it gives residues and no factors.
static void init_number(mpz_t n, unsigned bits) {
    mpz_init(n);
    mpz_setbit(n, 2 * bits - 1);
    mpz_sqrt(n, n);
    mpz_nextprime(n, n);
}

// Timed by the wall clock, so making the exponent, the uploads and the final inversions all count.
static bool bench_bits(struct ecm_engine *engine, const struct device *device,
                       const struct worker_options *options, unsigned bits, struct error *error) {
    struct ecm_capacity capacity;
    if (!ecm_engine_prepare(engine, ecm_width(bits), &capacity, error))
        return false;
    struct speed_result result = {device, capacity.config, .ecm = {bits, options->b2}};
    mpz_t n;
    init_number(n, bits);
    struct ecm_run run = {n, ECM_SIGMA_MIN, WAVES_PER_BATCH * capacity.curves};
    double joules = sensors_joules(device->sensors), started = clock_steady();
    bool ok = true;
    while (ok && result.seconds < options->seconds) {
        ok = run_curves(engine, &run, started + options->seconds, &result, error);
        result.seconds = clock_steady() - started;
    }
    result.joules = sensors_joules(device->sensors) - joules;
    result.per_second = result.ecm.curves / result.seconds;
    mpz_clear(n);
    if (ok)
        speed_result_print(&result, options->json);
    return ok;
}

static bool bench_ecm(struct device *device, const struct worker_options *options,
                      struct error *error) {
    struct ecm_engine *engine = ecm_engine_open(device, launch_configs_for_ecm(options));
    bool ok = options->bits ? bench_bits(engine, device, options, (unsigned)options->bits, error)
                            : bench_bits(engine, device, options, 500, error) &&
                                  bench_bits(engine, device, options, 1000, error);
    ecm_engine_close(engine);
    return ok;
}

static bool bench_device(struct device *device, const struct worker_options *options,
                         struct error *error) {
    struct power_hold hold;
    bool ok = power_options_apply(&options->power, device, &hold, error) &&
              (options->only_ecm ? bench_ecm(device, options, error)
                                 : devices_each_algo(device, options, bench_algo, error));
    power_hold_release(&hold);
    return ok;
}

bool run_bench(const struct invocation *invocation, struct error *error) {
    const struct worker_options *options = invocation->options;
    return options->report ? run_bench_report(invocation, error)
                           : devices_visit(options, bench_device, error);
}
