// Two GPUs, linked into adit-worker in place of CUDA's. Each is a CPU thread with faults on cue.
#include <unistd.h>

#include "tests/fakes/cue.h"
#include "worker/device/device.h"

static const struct device_functions *sound;

static void hang_on_cue(const char *gpu) {
    while (cue(gpu, "hangs"))
        usleep(50000);
}

static const struct hits *collect(struct device *device, unsigned slot, double expected,
                                  double *busy, struct error *error) {
    static struct hits hits;
    hang_on_cue(device->name);
    hits = *sound->collect(device, slot, expected, busy, error);
    if (cue(device->name, "blind"))
        hits.count = 0;
    // The cue is how many wrong hits there are to be in all.
    static unsigned long invented;
    if (invented < cue(device->name, "invents") && hits.count > 0 && hits.count < HITS_MAX) {
        hits.index[hits.count++] = UINT32_MAX;
        invented++;
    }
    return &hits;
}

static void close_gpu(struct device *device) {
    sensors_close(device->sensors);
    sound->close(device);
}

int gpu_count(struct error *error) {
    return 2;
}

struct device *gpu_open(int number, struct error *error) {
    static struct device_functions functions;
    struct device *device = cpu_open(1);
    sound = device->functions;
    functions = *sound;
    functions.collect = collect;
    functions.close = close_gpu;
    device->functions = &functions;
    snprintf(device->name, sizeof device->name, "gpu%d", number);
    device->sensors = sensors_open(device->name, device->driver, sizeof device->driver);
    return device;
}
