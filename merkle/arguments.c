#include "merkle/arguments.h"

#include "merkle/gpu.h"

bool merkle_check_reserved(struct merkle_call *call, const char *name, const void *reserved,
                           size_t bytes) {
    for (size_t i = 0; i < bytes; i++)
        if (((const uint8_t *)reserved)[i])
            return merkle_fail(call, BAD_ARGUMENT,
                               "the reserved words of the %s are not zero: clear the struct first, "
                               "or use a later release of this library",
                               name);
    return true;
}

bool merkle_take_options(struct merkle_call *call, const struct adit_merkle_options *options) {
    call->gpu = MERKLE_NO_GPU;
    if (!options)
        return true;
    call->options = *options;
    if (options->device > ADIT_MERKLE_GPU)
        return merkle_fail(call, BAD_ARGUMENT, "there is no kind of device %u", options->device);
    if (options->threads > MERKLE_THREADS_MAX)
        return merkle_fail(call, BAD_ARGUMENT, "threads must be at most %d, not %" PRIu64,
                           MERKLE_THREADS_MAX, options->threads);
    return merkle_check_reserved(call, "options", options->reserved, sizeof options->reserved);
}

static bool check_gpu_buffer(struct merkle_call *call, const char *name, const void *pointer,
                             uint64_t bytes) {
    struct merkle_place place = merkle_gpu_locate(pointer);
    struct adit_merkle_error why_none;
    if (!place.on_gpu && adit_merkle_gpus(&why_none) == 0)
        return merkle_fail(call, NO_GPU, "the %s cannot be in GPU memory: %s", name,
                           why_none.message);
    if (!place.on_gpu)
        return merkle_fail(call, BAD_ARGUMENT,
                           "the %s at %p is not in GPU memory, as it is said to be", name, pointer);
    if (place.bytes < bytes)
        return merkle_fail(call, BAD_ARGUMENT,
                           "the %s needs %" PRIu64 " bytes, but its allocation ends after %zu",
                           name, bytes, place.bytes);
    call->has_gpu_memory = true;
    if (place.gpu == MERKLE_NO_GPU)
        return true;
    if (call->gpu != MERKLE_NO_GPU && call->gpu != place.gpu)
        return merkle_fail(call, BAD_ARGUMENT, "the %s is on gpu%d, and the matrix on gpu%d", name,
                           place.gpu, call->gpu);
    call->gpu = place.gpu;
    return true;
}

bool merkle_check_buffer(struct merkle_call *call, const char *name, const void *pointer,
                         uint64_t bytes, size_t alignment, enum adit_merkle_memory memory) {
    if (!pointer)
        return merkle_fail(call, BAD_ARGUMENT, "the %s is NULL", name);
    if ((uintptr_t)pointer % alignment)
        return merkle_fail(call, BAD_ARGUMENT, "the %s at %p is not aligned to %zu bytes", name,
                           pointer, alignment);
    if (memory == ADIT_MERKLE_GPU_MEMORY)
        return check_gpu_buffer(call, name, pointer, bytes);
    if (memory != ADIT_MERKLE_HOST_MEMORY)
        return merkle_fail(call, BAD_ARGUMENT, "there is no kind of memory %u", memory);
    int gpu = merkle_gpu_locate(pointer).gpu;
    return gpu == MERKLE_NO_GPU ||
           merkle_fail(call, BAD_ARGUMENT, "the %s at %p is on gpu%d, not in host memory", name,
                       pointer, gpu);
}

static bool choose(struct merkle_call *call) {
    enum adit_merkle_device device = call->options.device;
    uint32_t named = call->options.gpu;
    if (device == ADIT_MERKLE_CPU)
        return !call->has_gpu_memory ||
               merkle_fail(call, BAD_ARGUMENT, "the CPU was chosen, and cannot use GPU memory");
    if (device == ADIT_MERKLE_AUTO && call->gpu != MERKLE_NO_GPU)
        return true;

    struct adit_merkle_error why_none;
    uint32_t gpus = adit_merkle_gpus(&why_none);
    if (gpus == 0)
        return (device == ADIT_MERKLE_AUTO && !merkle_gpus_are_broken()) ||
               merkle_fail(call, NO_GPU, "there is no gpu%u: %s", named, why_none.message);
    if (named >= gpus)
        return merkle_fail(call, NO_GPU, "there is no gpu%u: the last is gpu%u", named, gpus - 1);
    if (call->gpu != MERKLE_NO_GPU && call->gpu != (int)named)
        return merkle_fail(call, BAD_ARGUMENT, "gpu%u was chosen, but the memory is on gpu%d",
                           named, call->gpu);
    call->gpu = (int)named;
    return true;
}

bool merkle_choose_device(struct merkle_call *call) {
    return choose(call) && (call->gpu != MERKLE_NO_GPU || merkle_gpu_await_caller(call));
}
