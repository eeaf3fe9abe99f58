// An NVIDIA GPU as a device. Each slot has a stream of its own, so the next launch fills the
// multiprocessors as the last one drains from them.
#include <cuda_runtime_api.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"
#include "worker/device/device.h"

struct gpu_slot {
    cudaStream_t stream;
    cudaEvent_t started, ended;
    struct hits *hits; // In host memory that the GPU writes to: hits are rare, and copies cost CPU.
};

struct gpu {
    struct device device;
    struct cudaDeviceProp properties;
    const struct gpu_kernel *kernels[ALGO_MAX];
    struct gpu_slot slots[DEVICE_SLOTS];
    cudaEvent_t busy_until;
};

static struct gpu *as_gpu(struct device *device) {
    return CONTAINER_OF(device, struct gpu, device);
}

static bool succeeded(cudaError_t code, const char *call, struct error *error) {
    return code == cudaSuccess ||
           fail(error, "%.*s: %s", (int)strcspn(call, "("), call, cudaGetErrorString(code));
}

// Whether a CUDA call went well. If not, the `error` in scope names the call and the cause.
#define CUDA(call) succeeded(call, #call, error)

int gpu_count(struct error *error) {
    int count = 0, driver = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        error_set(error, "no NVIDIA driver is installed");
    else if (code == cudaErrorInsufficientDriver)
        error_set(error, "the NVIDIA driver is for CUDA %d.%d, and this build needs %d.%d",
                  driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000,
                  CUDART_VERSION % 1000 / 10);
    else
        error_set(error, "the NVIDIA driver finds no GPU: %s", cudaGetErrorString(code));
    return code == cudaSuccess ? count : 0;
}

static bool gpu_prepare(struct device *device, const struct algo *algo, struct error *error) {
    struct gpu *gpu = as_gpu(device);
    struct setup *setup = &device->setups[algo_index(algo)];
    const struct gpu_kernel *const *kernel = algo_kernels(algo)->gpu;
    while (*kernel && *setup->kernel && strcasecmp((*kernel)->name, setup->kernel) != 0)
        kernel++;
    if (!*kernel)
        return fail(error, "%s has no GPU kernel \"%s\": 'adit-worker devices' lists them",
                    algo->name, setup->kernel);
    struct cudaFuncAttributes mining, exact;
    int resident;
    if (!CUDA(cudaFuncGetAttributes(&mining, (*kernel)->entry(false))) ||
        !CUDA(cudaFuncGetAttributes(&exact, (*kernel)->entry(true))))
        return false;
    setup->block = (unsigned)MIN(mining.maxThreadsPerBlock, exact.maxThreadsPerBlock);
    if (!CUDA(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, (*kernel)->entry(false),
                                                            (int)setup->block, 0)))
        return false;
    setup->grid = (unsigned)(resident * gpu->properties.multiProcessorCount);
    setup->grain = setup->grid * setup->block;
    COPY_TEXT(setup->kernel, (*kernel)->name);
    gpu->kernels[algo_index(algo)] = *kernel;
    return true;
}

static bool gpu_submit(struct device *device, unsigned number, const struct algo *algo,
                       const struct launch *launch, struct error *error) {
    struct gpu *gpu = as_gpu(device);
    const struct gpu_slot *slot = &gpu->slots[number];
    const struct setup *setup = &device->setups[algo_index(algo)];
    struct gpu_call call = {
        .grid = MIN(setup->grid, (launch->count + setup->block - 1) / setup->block),
        .block = setup->block,
        .stream = slot->stream,
        .hits = slot->hits,
    };
    slot->hits->count = 0;
    if (!CUDA(cudaEventRecord(slot->started, slot->stream)))
        return false;
    gpu->kernels[algo_index(algo)]->enqueue(launch, &call);
    return succeeded(cudaGetLastError(), "the kernel's launch", error) &&
           CUDA(cudaEventRecord(slot->ended, slot->stream));
}

static const struct hits *gpu_collect(struct device *device, unsigned number, double *busy,
                                      struct error *error) {
    struct gpu *gpu = as_gpu(device);
    struct gpu_slot *slot = &gpu->slots[number];
    float own, beyond;
    if (!CUDA(cudaEventSynchronize(slot->ended)) ||
        !CUDA(cudaEventElapsedTime(&own, slot->started, slot->ended)) ||
        !CUDA(cudaEventElapsedTime(&beyond, gpu->busy_until, slot->ended)))
        return NULL;
    // Launches overlap, so only the time beyond the latest end so far is new.
    if (beyond > 0) {
        *busy += (double)fminf(own, beyond) / 1000;
        cudaEvent_t spare = gpu->busy_until;
        gpu->busy_until = slot->ended;
        slot->ended = spare;
    }
    return slot->hits;
}

static void gpu_list_kernels(struct device *device, const struct algo *algo) {
    for (const struct gpu_kernel *const *kernel = algo_kernels(algo)->gpu; *kernel; kernel++)
        printf("  %-10s %s\n", algo->name, (*kernel)->name);
}

// The process has the GPU's context to itself, so ending it frees everything.
static void gpu_close(struct device *device) {
    cudaDeviceReset();
    free(as_gpu(device));
}

static bool open_slot(struct gpu_slot *slot, struct error *error) {
    return CUDA(cudaStreamCreateWithFlags(&slot->stream, cudaStreamNonBlocking)) &&
           CUDA(cudaEventCreate(&slot->started)) &&
           CUDA(cudaEventCreateWithFlags(&slot->ended, cudaEventBlockingSync)) &&
           CUDA(cudaHostAlloc((void **)&slot->hits, sizeof *slot->hits, cudaHostAllocMapped));
}

static bool open_context(struct gpu *gpu, int number, struct error *error) {
    return CUDA(cudaGetDeviceProperties(&gpu->properties, number)) && CUDA(cudaSetDevice(number)) &&
           CUDA(cudaSetDeviceFlags(cudaDeviceScheduleBlockingSync)) &&
           open_slot(&gpu->slots[0], error) && open_slot(&gpu->slots[1], error) &&
           CUDA(cudaEventCreateWithFlags(&gpu->busy_until, cudaEventBlockingSync)) &&
           CUDA(cudaEventRecord(gpu->busy_until, gpu->slots[0].stream)) &&
           CUDA(cudaDeviceSynchronize());
}

struct device *gpu_open(int number, struct error *error) {
    static const struct device_functions functions = {
        .prepare = gpu_prepare,
        .submit = gpu_submit,
        .collect = gpu_collect,
        .list_kernels = gpu_list_kernels,
        .close = gpu_close,
    };
    struct gpu *gpu = allocate(sizeof *gpu);
    gpu->device.functions = &functions;
    snprintf(gpu->device.name, sizeof gpu->device.name, "gpu%d", number);
    if (!open_context(gpu, number, error)) {
        error_set(error, "cannot open gpu%d: %s", number, error->message);
        free(gpu);
        return NULL;
    }
    snprintf(gpu->device.model, sizeof gpu->device.model, "%.80s", gpu->properties.name);
    return &gpu->device;
}
