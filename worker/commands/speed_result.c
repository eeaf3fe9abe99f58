#include "worker/commands/speed_result.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "kernels/ecm/widths.h"
#include "proto/work.h"

static double per_joule(const struct speed_result *result) {
    return (result->algo ? (double)result->mining.hashes : result->ecm.curves) / result->joules;
}

static void add_what_ran(cJSON *json, const struct speed_result *result) {
    cJSON_AddStringToObject(json, "algo", result->algo ? result->algo->name : ECM_NAME);
    cJSON_AddStringToObject(json, "device", result->device->name);
    cJSON_AddStringToObject(json, "model", result->device->model);
    cJSON_AddStringToObject(json, "driver", result->device->driver);
    cJSON_AddStringToObject(json, "kernel", result->config.kernel);
    if (result->algo) {
        cJSON_AddBoolToObject(json, "exact", result->mining.exact);
    } else {
        cJSON_AddNumberToObject(json, "bits", result->ecm.bits);
        cJSON_AddNumberToObject(json, "width", ecm_width(result->ecm.bits));
        cJSON_AddNumberToObject(json, "b1", SPEED_RESULT_B1);
        cJSON_AddNumberToObject(json, "b2", (double)result->ecm.b2);
    }
    cJSON_AddNumberToObject(json, "block", result->config.block);
    cJSON_AddNumberToObject(json, "grid", result->config.grid);
    cJSON_AddNumberToObject(json, "registers", result->config.code.registers);
}

static void add_speed(cJSON *json, const struct speed_result *result) {
    cJSON_AddNumberToObject(json, "per_second", result->per_second);
    if (result->algo)
        json_put_whole(json, "hashes", result->mining.hashes);
    else
        cJSON_AddNumberToObject(json, "curves", result->ecm.curves);
    cJSON_AddNumberToObject(json, "seconds", result->seconds);
    if (!result->algo)
        cJSON_AddNumberToObject(json, "longest_launch_seconds", result->ecm.longest_launch_seconds);
    cJSON_AddNumberToObject(json, "duty_cycle", result->busy_seconds / result->seconds);
    cJSON_AddNumberToObject(json, "watts", result->joules / result->seconds);
    cJSON_AddNumberToObject(json, "per_joule", per_joule(result));
}

static void add_memory(cJSON *json, const struct speed_result *result) {
    cJSON_AddNumberToObject(json, "peak_host_bytes", result->mining.peak_host_bytes);
    cJSON_AddNumberToObject(json, "peak_device_bytes", result->mining.peak_device_bytes);
    cJSON_AddNumberToObject(json, "device_buffer_bytes", (double)result->device->allocated_bytes);
}

// cJSON writes NAN as null.
static void print_json(const struct speed_result *result) {
    cJSON *json = cJSON_CreateObject();
    add_what_ran(json, result);
    add_speed(json, result);
    if (result->algo)
        add_memory(json, result);
    json_print_line(json);
    cJSON_Delete(json);
}

static void print_mining(const struct speed_result *result) {
    const struct device *device = result->device;
    printf("%s%s on %s (%s): %s\n  %s\n", result->mining.exact ? "exact " : "", result->algo->name,
           device->name, device->model, hashrate_text(result->per_second).text,
           launch_config_text(&result->config).text);
    if (result->joules > 0)
        printf("  %.0f W, %.3g MH/J\n", result->joules / result->seconds, per_joule(result) / 1e6);
    printf("  peak memory: %.0f MB on the host", result->mining.peak_host_bytes / 1e6);
    if (!isnan(result->mining.peak_device_bytes))
        printf(", %.0f MB on the GPU with its context", result->mining.peak_device_bytes / 1e6);
    if (result->config.block)
        printf("; GPU buffers %zu bytes", device->allocated_bytes);
    putchar('\n');
}

void speed_result_print_line(const struct speed_result *result) {
    const struct device *device = result->device;
    struct launch_config_text config = launch_config_text(&result->config);
    if (result->algo) {
        printf("%s on %s (%s): %s: %s\n", result->algo->name, device->name, device->model,
               config.text, hashrate_text(result->per_second).text);
        return;
    }
    printf("ecm at %u bits on %s (%s): %.1f curves/s at B1 = %d", result->ecm.bits, device->name,
           device->model, result->per_second, SPEED_RESULT_B1);
    if (result->ecm.b2)
        printf(" and B2 = %" PRIu64, result->ecm.b2);
    printf("; %s\n", config.text);
}

void speed_result_print(const struct speed_result *result, bool json) {
    if (json)
        print_json(result);
    else if (result->algo)
        print_mining(result);
    else
        speed_result_print_line(result);
    fflush(stdout);
}
