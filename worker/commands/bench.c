// adit-worker bench: each device's speed, through the same launches as mining.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "worker/device/self_test.h"
#include "worker/device/tuner.h"
#include "worker/options/options.h"

struct result {
    const struct device *device;
    const struct algo *algo;
    const struct launch_config *config;
    bool exact;
    struct speed_measurement measured;
    double host_bytes, device_bytes; // At their peaks, or NAN.
};

// The most that has been resident. getrusage() would count in the program that started this one.
static double peak_host_bytes(void) {
    char status[8192];
    const char *line =
        file_read_text("/proc/self/status", status, sizeof status, &(struct error){""})
            ? strstr(status, "VmHWM:")
            : NULL;
    return line ? 1024 * strtod(line + strlen("VmHWM:"), NULL) : NAN;
}

// NAN is written as null.
static void print_json(const struct result *result) {
    const struct speed_measurement *measured = &result->measured;
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "algo", result->algo->name);
    cJSON_AddStringToObject(json, "device", result->device->name);
    cJSON_AddStringToObject(json, "model", result->device->model);
    cJSON_AddStringToObject(json, "driver", result->device->driver);
    cJSON_AddStringToObject(json, "kernel", result->config->kernel);
    cJSON_AddBoolToObject(json, "exact", result->exact);
    cJSON_AddNumberToObject(json, "block", result->config->block);
    cJSON_AddNumberToObject(json, "grid", result->config->grid);
    cJSON_AddNumberToObject(json, "registers", result->config->registers);
    cJSON_AddNumberToObject(json, "per_second", measured_speed(measured));
    json_put_whole(json, "hashes", measured->hashes);
    cJSON_AddNumberToObject(json, "seconds", measured->seconds);
    cJSON_AddNumberToObject(json, "duty_cycle", measured->busy_seconds / measured->seconds);
    cJSON_AddNumberToObject(json, "watts", measured->joules / measured->seconds);
    cJSON_AddNumberToObject(json, "per_joule", (double)measured->hashes / measured->joules);
    cJSON_AddNumberToObject(json, "peak_host_bytes", result->host_bytes);
    cJSON_AddNumberToObject(json, "peak_device_bytes", result->device_bytes);
    cJSON_AddNumberToObject(json, "device_buffer_bytes", (double)result->device->allocated_bytes);
    json_print_line(json);
    cJSON_Delete(json);
}

static void print_text(const struct result *result) {
    const struct speed_measurement *measured = &result->measured;
    const struct device *device = result->device;
    printf("%s%s on %s (%s): %s\n  %s\n", result->exact ? "exact " : "", result->algo->name,
           device->name, device->model, hashrate_text(measured_speed(measured)).text,
           launch_config_text(result->config).text);
    if (measured->joules > 0)
        printf("  %.0f W, %.3g MH/J\n", measured->joules / measured->seconds,
               (double)measured->hashes / measured->joules / 1e6);
    printf("  peak memory: %.0f MB on the host", result->host_bytes / 1e6);
    if (!isnan(result->device_bytes))
        printf(", %.0f MB on the GPU with its context", result->device_bytes / 1e6);
    if (result->config->block)
        printf("; GPU buffers %zu bytes", device->allocated_bytes);
    putchar('\n');
}

static bool bench(struct device *device, const struct options *options, const struct algo *algo,
                  struct error *error) {
    struct result result = {device, algo, &device->configs[algo_index(algo)], options->exact};
    if (!launch_configs_choose(device, options, algo, error) ||
        !self_test_speed(device, algo, options->exact, options->seconds, &result.measured, error))
        return false;
    // Nothing on the GPU is freed while a device is open, so what it holds now is its peak.
    result.device_bytes = sensors_process_bytes(device->sensors);
    result.host_bytes = peak_host_bytes();
    (options->json ? print_json : print_text)(&result);
    fflush(stdout);
    return true;
}

static bool bench_device(struct device *device, const struct options *options,
                         struct error *error) {
    return options->only_ecm ? ecm_bench(device, options, error)
                             : devices_each_algo(device, options, bench, error);
}

bool run_bench(const struct invocation *invocation, struct error *error) {
    return devices_visit(invocation->options, bench_device, error);
}
