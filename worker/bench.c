// adit-worker bench: each device's speed, through the same launches as mining.
#include <stdio.h>

#include "worker/device/trial.h"
#include "worker/options.h"

static void print_json(const struct device *device, const struct algo *algo, bool exact,
                       const struct measurement *measured) {
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "algo", algo->name);
    cJSON_AddStringToObject(json, "device", device->name);
    cJSON_AddStringToObject(json, "model", device->model);
    cJSON_AddStringToObject(json, "kernel", device->setups[algo_index(algo)].kernel);
    cJSON_AddBoolToObject(json, "exact", exact);
    cJSON_AddNumberToObject(json, "per_second", (double)measured->hashes / measured->seconds);
    json_put_whole(json, "hashes", measured->hashes);
    cJSON_AddNumberToObject(json, "seconds", measured->seconds);
    cJSON_AddNumberToObject(json, "duty_cycle", measured->busy_seconds / measured->seconds);
    json_print_line(json);
    cJSON_Delete(json);
}

static bool bench_algo(struct device *device, const struct options *options,
                       const struct algo *algo, struct error *error) {
    struct measurement measured;
    if (!devices_ready(device, options, algo, error) ||
        !trial_speed(device, algo, options->exact, options->seconds, &measured, error))
        return false;
    if (options->json)
        print_json(device, algo, options->exact, &measured);
    else
        printf("%s on %s (%s), %s kernel%s: %s\n", algo->name, device->name, device->model,
               device->setups[algo_index(algo)].kernel, options->exact ? ", exact" : "",
               hashrate_text((double)measured.hashes / measured.seconds).text);
    fflush(stdout);
    return true;
}

bool run_bench(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    struct device_list list;
    bool well = devices_resolve(options, &list, error);
    for (size_t place = 0; well && place < list.count; place++) {
        struct device *device = devices_open(options, list.numbers[place], error);
        if (!device)
            return false;
        for (size_t i = 0; well && algo_at(i); i++)
            if (options_include(options, algo_at(i)))
                well = bench_algo(device, options, algo_at(i), error);
        device->functions->close(device);
    }
    return well;
}
