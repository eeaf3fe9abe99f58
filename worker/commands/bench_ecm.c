// What `bench`, `tune` and `devices` do for factoring.
#include <math.h>
#include <stdio.h>

#include "common/clock.h"
#include "worker/options/ecm_options.h"

enum { BENCH_B1 = 50000, BENCH_WAVES = 4 };

struct result {
    const struct device *device;
    unsigned bits;
    struct ecm_capacity capacity;
    double curves; // Those of the last batch count by how far their ladders got.
    double seconds, busy_seconds, longest_launch;
    double joules; // NAN if the device has no meter.
};

// NAN is written as null.
static void print_json(const struct result *result) {
    const struct launch_config *config = &result->capacity.config;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "algo", ECM_NAME);
    cJSON_AddStringToObject(json, "device", result->device->name);
    cJSON_AddStringToObject(json, "model", result->device->model);
    cJSON_AddStringToObject(json, "driver", result->device->driver);
    cJSON_AddStringToObject(json, "kernel", config->kernel);
    cJSON_AddNumberToObject(json, "bits", result->bits);
    cJSON_AddNumberToObject(json, "width", ecm_width(result->bits));
    cJSON_AddNumberToObject(json, "b1", BENCH_B1);
    cJSON_AddNumberToObject(json, "block", config->block);
    cJSON_AddNumberToObject(json, "grid", config->grid);
    cJSON_AddNumberToObject(json, "registers", config->registers);
    cJSON_AddNumberToObject(json, "per_second", result->curves / result->seconds);
    cJSON_AddNumberToObject(json, "curves", result->curves);
    cJSON_AddNumberToObject(json, "seconds", result->seconds);
    cJSON_AddNumberToObject(json, "longest_launch_seconds", result->longest_launch);
    cJSON_AddNumberToObject(json, "duty_cycle", result->busy_seconds / result->seconds);
    cJSON_AddNumberToObject(json, "watts", result->joules / result->seconds);
    cJSON_AddNumberToObject(json, "per_joule", result->curves / result->joules);
    json_print_line(json);
    cJSON_Delete(json);
}

static void print_speed(const struct device *device, unsigned bits,
                        const struct ecm_capacity *capacity, double per_second) {
    printf("ecm at %u bits on %s (%s): %.1f curves/s at B1 = %d; %s\n", bits, device->name,
           device->model, per_second, BENCH_B1, launch_config_text(&capacity->config).text);
}

static bool run_batch(struct ecm_engine *engine, mpz_srcptr n, double deadline,
                      struct result *result, struct error *error) {
    struct ecm_run run = {n, ECM_SIGMA_MIN, BENCH_WAVES * result->capacity.curves};
    struct ecm_batch *batch = ecm_batch_begin(engine, BENCH_B1, &run, 1, error);
    if (!batch)
        return false;
    bool ok = true;
    while (ok && !ecm_batch_done(batch) &&
           (clock_steady() < deadline || result->busy_seconds == 0)) {
        double busy = 0;
        ok = ecm_batch_advance(batch, &busy, error);
        result->busy_seconds += busy;
        result->longest_launch = fmax(result->longest_launch, busy);
    }
    result->curves += ecm_batch_progress(batch) * run.count;
    ecm_batch_free(batch);
    return ok;
}

// A prime with no pattern in its bits. It gives only residues, as a hard number does.
static void init_number(mpz_t n, unsigned bits) {
    mpz_init(n);
    mpz_setbit(n, 2 * bits - 1);
    mpz_sqrt(n, n);
    mpz_nextprime(n, n);
}

// By the wall clock, so the exponent, the set-up and the final inversions all count.
static bool bench_size(struct ecm_engine *engine, const struct device *device,
                       const struct options *options, unsigned bits, struct error *error) {
    struct result result = {device, bits};
    if (!ecm_engine_prepare(engine, ecm_width(bits), &result.capacity, error))
        return false;
    mpz_t n;
    init_number(n, bits);
    double joules = sensors_joules(device->sensors), started = clock_steady();
    bool ok = true;
    while (ok && result.seconds < options->seconds) {
        ok = run_batch(engine, n, started + options->seconds, &result, error);
        result.seconds = clock_steady() - started;
    }
    result.joules = sensors_joules(device->sensors) - joules;
    mpz_clear(n);
    if (ok && options->json)
        print_json(&result);
    else if (ok)
        print_speed(device, bits, &result.capacity, result.curves / result.seconds);
    fflush(stdout);
    return ok;
}

bool ecm_bench(struct device *device, const struct options *options, struct error *error) {
    struct ecm_engine *engine = ecm_engine_open(device, ecm_options_of(options));
    bool ok = options->bits ? bench_size(engine, device, options, (unsigned)options->bits, error)
                            : bench_size(engine, device, options, 500, error) &&
                                  bench_size(engine, device, options, 1000, error);
    ecm_engine_close(engine);
    return ok;
}

bool ecm_tune(struct device *device, const struct options *options, struct error *error) {
    struct ecm_engine *engine = ecm_engine_open(device, ecm_options_of(options));
    bool ok = true;
    for (size_t i = 0; ok && i < ECM_WIDTHS; i++) {
        struct ecm_capacity capacity;
        if (options->bits && ecm_width_index(options->bits) != i)
            continue;
        ok = ecm_engine_tune(engine, ecm_width_at(i), &capacity, error);
        if (ok)
            print_speed(device, ecm_width_at(i), &capacity,
                        ecm_curves_per_second(&capacity, BENCH_B1));
    }
    ecm_engine_close(engine);
    return ok;
}

void ecm_list_widths(struct device *device) {
    size_t listed = 0;
    for (size_t i = 0; i < ECM_WIDTHS; i++)
        if (ecm_can_run(device, ecm_width_at(i)))
            printf(listed++ ? ", %u" : "; ecm at %u", ecm_width_at(i));
    puts(listed ? " bits" : "; no ecm");
}
