// The CPU as a device: a pool of threads that share out each launch in chunks.
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <uv.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/device/device.h"

// A chunk is a number of grains. It must be long enough to pay for the kernel's precomputation and
// for the lock, and short enough for the threads to finish together.
enum { GRAIN = 512, CHUNKS_PER_THREAD = 32 };

struct cpu_slot {
    const struct cpu_kernel *kernel;
    struct launch launch;
    struct hits hits;
    uint32_t chunk, taken, done;
    double started, ended;
};

struct cpu {
    struct device device;
    const struct cpu_kernel *kernels[ALGO_MAX];
    unsigned thread_count;
    pthread_t *threads;
    double busy_until;

    pthread_mutex_t mutex;
    pthread_cond_t submitted, finished;
    struct cpu_slot slots[DEVICE_SLOTS];
    bool closing;
};

static struct cpu *as_cpu(struct device *device) {
    return CONTAINER_OF(device, struct cpu, device);
}

static struct cpu_slot *oldest_with_chunks(struct cpu *cpu) {
    struct cpu_slot *oldest = NULL;
    for (struct cpu_slot *slot = cpu->slots; slot < cpu->slots + DEVICE_SLOTS; slot++)
        if (slot->taken < slot->launch.count && (!oldest || slot->started < oldest->started))
            oldest = slot;
    return oldest;
}

static void *search_chunks(void *argument) {
    struct cpu *cpu = argument;
    pthread_mutex_lock(&cpu->mutex);
    while (!cpu->closing) {
        struct cpu_slot *slot = oldest_with_chunks(cpu);
        if (!slot) {
            pthread_cond_wait(&cpu->submitted, &cpu->mutex);
            continue;
        }
        uint32_t first = slot->taken, end = MIN(first + slot->chunk, slot->launch.count);
        slot->taken = end;
        pthread_mutex_unlock(&cpu->mutex);
        slot->kernel->search(&slot->launch, first, end, &slot->hits);
        pthread_mutex_lock(&cpu->mutex);
        slot->done += end - first;
        if (slot->done == slot->launch.count) {
            slot->ended = clock_steady();
            pthread_cond_signal(&cpu->finished);
        }
    }
    pthread_mutex_unlock(&cpu->mutex);
    return NULL;
}

static bool cpu_prepare(struct device *device, const struct algo *algo, struct error *error) {
    struct cpu *cpu = as_cpu(device);
    struct launch_config *config = &device->configs[algo_index(algo)];
    const struct cpu_kernel *const *kernel = algo_kernels(algo)->cpu;
    while (*kernel && (*config->kernel ? strcasecmp((*kernel)->name, config->kernel) != 0
                                       : !(*kernel)->supported()))
        kernel++;
    if (!*kernel)
        return fail(error, "%s has no CPU kernel \"%s\": 'adit-worker devices' lists them",
                    algo->name, config->kernel);
    if (!(*kernel)->supported())
        return fail(error, "this processor cannot run the %s kernel", (*kernel)->name);
    cpu->kernels[algo_index(algo)] = *kernel;
    COPY_TEXT(config->kernel, (*kernel)->name);
    config->block = config->grid = 0;
    config->grain = GRAIN;
    return true;
}

static bool cpu_submit(struct device *device, unsigned slot, const struct algo *algo,
                       const struct launch *launch, struct error *error) {
    struct cpu *cpu = as_cpu(device);
    pthread_mutex_lock(&cpu->mutex);
    cpu->slots[slot] = (struct cpu_slot){
        .kernel = cpu->kernels[algo_index(algo)],
        .launch = *launch,
        .chunk = GRAIN * MAX(launch->count / GRAIN / CHUNKS_PER_THREAD / cpu->thread_count, 1),
        .started = clock_steady(),
    };
    pthread_cond_broadcast(&cpu->submitted);
    pthread_mutex_unlock(&cpu->mutex);
    return true;
}

static const struct hits *cpu_collect(struct device *device, unsigned number, double expected,
                                      double *busy, struct error *error) {
    struct cpu *cpu = as_cpu(device);
    const struct cpu_slot *slot = &cpu->slots[number];
    pthread_mutex_lock(&cpu->mutex);
    while (slot->done < slot->launch.count)
        pthread_cond_wait(&cpu->finished, &cpu->mutex);
    pthread_mutex_unlock(&cpu->mutex);
    *busy += fmax(slot->ended - fmax(slot->started, cpu->busy_until), 0);
    cpu->busy_until = fmax(cpu->busy_until, slot->ended);
    return &slot->hits;
}

static size_t cpu_kernels(struct device *device, const struct algo *algo,
                          struct kernel_choice choices[KERNELS_MAX]) {
    size_t count = 0;
    for (const struct cpu_kernel *const *kernel = algo_kernels(algo)->cpu; *kernel; kernel++)
        if ((*kernel)->supported())
            choices[count++] = (struct kernel_choice){(*kernel)->name};
    return count;
}

static void cpu_close(struct device *device) {
    struct cpu *cpu = as_cpu(device);
    pthread_mutex_lock(&cpu->mutex);
    cpu->closing = true;
    pthread_cond_broadcast(&cpu->submitted);
    pthread_mutex_unlock(&cpu->mutex);
    for (unsigned i = 0; i < cpu->thread_count; i++)
        pthread_join(cpu->threads[i], NULL);
    free(cpu->threads);
    free(cpu);
}

unsigned cpu_threads(struct device *cpu) {
    return as_cpu(cpu)->thread_count;
}

struct device *cpu_open(unsigned threads) {
    static const struct device_functions functions = {
        .prepare = cpu_prepare,
        .submit = cpu_submit,
        .collect = cpu_collect,
        .kernels = cpu_kernels,
        .close = cpu_close,
    };
    struct cpu *cpu = allocate(sizeof *cpu);
    *cpu = (struct cpu){
        .device = {&functions, "cpu"},
        .thread_count = threads ? threads : uv_available_parallelism(),
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .submitted = PTHREAD_COND_INITIALIZER,
        .finished = PTHREAD_COND_INITIALIZER,
    };
    uv_cpu_info_t *processors = NULL;
    int count = 0;
    bool named = uv_cpu_info(&processors, &count) == 0 && count > 0;
    snprintf(cpu->device.model, sizeof cpu->device.model, "%.64s, %u thread%s",
             named ? processors->model : "CPU", cpu->thread_count,
             cpu->thread_count > 1 ? "s" : "");
    uv_free_cpu_info(processors, count);

    cpu->threads = allocate(cpu->thread_count * sizeof *cpu->threads);
    for (unsigned i = 0; i < cpu->thread_count; i++)
        require(pthread_create(&cpu->threads[i], NULL, search_chunks, cpu) == 0,
                "cannot start a search thread");
    return &cpu->device;
}
