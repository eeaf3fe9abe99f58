#include "merkle/cuda/driver.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <link.h>

#include "merkle/gpu.h"

static int count_loads(struct dl_phdr_info *info, size_t size, void *count) {
    *(unsigned long long *)count = info->dlpi_adds;
    return 1;
}

// NULL if the process has not loaded the driver. It then has no context, and no GPU memory.
// Asking for a library that is not loaded searches the disk, so that is done only after a new load.
static void *driver_function(const char *name) {
    static _Thread_local void *driver;
    static _Thread_local unsigned long long asked_at;
    unsigned long long loads = asked_at;
    if (!driver)
        dl_iterate_phdr(count_loads, &loads);
    if (loads != asked_at)
        driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
    asked_at = loads;
    return driver ? dlsym(driver, name) : NULL;
}

#define DRIVER_FUNCTION(name) ((__typeof__(name) *)driver_function(#name))

CUcontext merkle_current_context(void) {
    __auto_type get = DRIVER_FUNCTION(cuCtxGetCurrent);
    CUcontext context;
    return get && get(&context) == CUDA_SUCCESS ? context : NULL;
}

void merkle_restore_context(CUcontext context) {
    __auto_type set = DRIVER_FUNCTION(cuCtxSetCurrent);
    if (set)
        set(context);
}

struct merkle_place merkle_gpu_locate(const void *pointer) {
    CUpointer_attribute questions[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE,    CU_POINTER_ATTRIBUTE_IS_MANAGED,
        CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,
    };
    unsigned type = 0, managed = 0;
    int gpu = 0;
    CUdeviceptr address = (uintptr_t)pointer, start = 0;
    size_t size = 0;
    void *answers[] = {&type, &managed, &gpu, &start, &size};
    __auto_type ask = DRIVER_FUNCTION(cuPointerGetAttributes);
    if (!ask ||
        ask(sizeof answers / sizeof *answers, questions, answers, address) != CUDA_SUCCESS ||
        (type != CU_MEMORYTYPE_DEVICE && !managed))
        return (struct merkle_place){.gpu = MERKLE_NO_GPU, .pinned = type == CU_MEMORYTYPE_HOST};
    return (struct merkle_place){true, managed ? MERKLE_NO_GPU : gpu, start + size - address};
}

bool merkle_gpu_await_caller(struct merkle_call *call) {
    __auto_type wait = call->options.stream ? DRIVER_FUNCTION(cuStreamSynchronize) : NULL;
    CUresult code = wait ? wait(call->options.stream) : CUDA_SUCCESS;
    return code == CUDA_SUCCESS ||
           merkle_fail(call, GPU_FAILED, "the caller's stream has failed, with CUDA error %d",
                       code);
}

bool merkle_gpus_are_broken(void) {
    int count, driver = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    cudaDriverGetVersion(&driver);
    return driver != 0 && code != cudaSuccess && code != cudaErrorNoDevice;
}

uint32_t adit_merkle_gpus(struct adit_merkle_error *error) {
    int count = 0, driver = 0;
    cudaError_t code = cudaGetDeviceCount(&count);
    if (code == cudaSuccess && count > 0)
        return (uint32_t)count;
    struct merkle_call call = {error};
    cudaDriverGetVersion(&driver);
    if (driver == 0)
        merkle_set_error(&call, ADIT_MERKLE_NO_GPU, "no NVIDIA driver is installed");
    else
        merkle_set_error(&call, ADIT_MERKLE_NO_GPU, "the NVIDIA driver offers no GPU: %s",
                         cudaGetErrorString(code));
    return 0;
}
