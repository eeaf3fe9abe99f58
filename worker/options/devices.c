#include "worker/options/devices.h"

#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"

static bool add_device(struct device_list *list, const char *word, struct error *error) {
    uint64_t gpu = 0;
    bool cpu = strcasecmp(word, "cpu") == 0;
    if (!cpu && !decimal_parse(word + (strncasecmp(word, "gpu", 3) ? 0 : 3), 0, DEVICES_MAX - 2,
                               &gpu, error))
        return fail(error, "must be auto, gpus, cpu, or GPU numbers such as 0,1");
    int number = cpu ? DEVICE_CPU : (int)gpu;
    for (size_t i = 0; i < list->count; i++)
        if (list->numbers[i] == number)
            return fail(error, "names %s twice", word);
    list->numbers[list->count++] = number;
    return true;
}

bool setting_devices(const struct setting *setting, const char *text, void *field,
                     struct error *error) {
    struct device_list *list = field;
    list->count = 0;
    list->needs_gpu = strcasecmp(text, "gpus") == 0;
    if (list->needs_gpu || strcasecmp(text, "auto") == 0)
        return true;
    do {
        char word[32];
        size_t length = strcspn(text, ", ");
        snprintf(word, sizeof word, "%.*s", (int)length, text);
        if (!add_device(list, word, error))
            return false;
        text += length + strspn(text + length, ", ");
    } while (*text);
    return true;
}

bool devices_resolve(const struct worker_options *options, struct device_list *list,
                     struct error *error) {
    *list = options->devices;
    if (list->count == 1 && list->numbers[0] == DEVICE_CPU)
        return true;
    struct error why_none;
    int gpus = gpu_count(&why_none);
    for (size_t i = 0; i < list->count; i++) {
        if (list->numbers[i] >= gpus && gpus == 0)
            return fail(error, "there is no gpu%d: %s", list->numbers[i], why_none.message);
        if (list->numbers[i] >= gpus)
            return fail(error, "there is no gpu%d: the last is gpu%d", list->numbers[i], gpus - 1);
    }
    if (list->count > 0)
        return true;
    if (gpus == 0 && list->needs_gpu)
        return fail(error, "there is no GPU: %s", why_none.message);
    if (gpus == 0) {
        log_info("using the CPU, as %s", why_none.message);
        list->numbers[list->count++] = DEVICE_CPU;
    }
    for (int gpu = 0; gpu < gpus && gpu < DEVICES_MAX - 1; gpu++)
        list->numbers[list->count++] = gpu;
    return true;
}

bool devices_host(const struct worker_options *options, char host[WORKER_NAME_MAX],
                  struct error *error) {
    snprintf(host, WORKER_NAME_MAX, "%s", options->name);
    return *host ||
           (gethostname(host, sizeof options->name) == 0 && worker_name_check(host, error)) ||
           fail(error, "this host's name will not do for a worker: give --name");
}

struct device *devices_open(const struct worker_options *options, int number, struct error *error) {
    return number == DEVICE_CPU ? cpu_open((unsigned)options->threads) : gpu_open(number, error);
}

static bool has_kernel(struct device *device, const struct algo *algo, const char *name) {
    struct kernel_choice choices[KERNELS_MAX];
    size_t count = device->functions->kernels(device, algo, choices);
    for (size_t i = 0; i < count; i++)
        if (!*name || strcasecmp(choices[i].name, name) == 0)
            return true;
    return false;
}

bool devices_include(struct device *device, const struct worker_options *options,
                     const struct algo *algo) {
    if (options->algo || options->only_ecm)
        return algo == options->algo;
    if (has_kernel(device, algo, options->kernel))
        return true;
    for (size_t i = 0; algo_at(i); i++)
        if (has_kernel(device, algo_at(i), options->kernel))
            return false;
    return true; // No algorithm has a kernel. Preparing this one will fail with the reason.
}

bool devices_visit(const struct worker_options *options, device_visit *visit, struct error *error) {
    struct device_list list;
    bool ok = devices_resolve(options, &list, error);
    for (size_t place = 0; ok && place < list.count; place++) {
        struct device *device = devices_open(options, list.numbers[place], error);
        if (!device)
            return false;
        ok = visit(device, options, error) || fail(error, "%s: %s", device->name, error->message);
        device->functions->close(device);
    }
    return ok;
}

bool devices_each_algo(struct device *device, const struct worker_options *options,
                       device_task *task, struct error *error) {
    for (size_t i = 0; algo_at(i); i++)
        if (devices_include(device, options, algo_at(i)) &&
            !task(device, options, algo_at(i), error))
            return false;
    return true;
}
