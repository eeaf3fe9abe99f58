#include "merkle/cuda/session.h"

#include <limits.h>

bool merkle_check(struct merkle_visit *visit, cudaError_t code, const char *doing) {
    if (code == cudaSuccess)
        return true;
    merkle_explain(visit->call,
                   code == cudaErrorMemoryAllocation ? ADIT_MERKLE_NO_MEMORY
                                                     : ADIT_MERKLE_GPU_FAILED,
                   "gpu%d cannot %s: %s", visit->call->gpu, doing, cudaGetErrorString(code));
    return false;
}

bool merkle_arrive(struct merkle_visit *visit, struct merkle_call *call) {
    *visit = (struct merkle_visit){call, merkle_current_context()};
    int multiprocessors = 0;
    cudaError_t code =
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, call->gpu);
    visit->queues[0] = (struct merkle_queue){call->options.stream, multiprocessors};
    visit->queues[1] = (struct merkle_queue){NULL, multiprocessors};
    visit->arrived =
        merkle_check(visit, code, "be described") &&
        merkle_check(visit, cudaSetDevice(call->gpu), "be opened") &&
        merkle_check(visit, cudaStreamSynchronize(visit->queues[0].stream),
                     "finish the caller's stream") &&
        merkle_check(visit,
                     cudaStreamCreateWithFlags(&visit->queues[1].stream, cudaStreamNonBlocking),
                     "make a stream");
    return visit->arrived;
}

void merkle_leave(struct merkle_visit *visit) {
    if (visit->arrived) {
        for (unsigned queue = 0; queue < MERKLE_QUEUES; queue++)
            cudaStreamSynchronize(visit->queues[queue].stream);
        cudaStreamDestroy(visit->queues[1].stream);
        cudaFree(visit->memory);
        cudaFreeHost(visit->pinned);
    }
    merkle_restore_context(visit->callers_context);
}

bool merkle_allocate(struct merkle_visit *visit, size_t bytes) {
    cudaError_t code = bytes ? cudaMalloc(&visit->memory, bytes) : cudaSuccess;
    size_t available, total;
    if (code == cudaErrorMemoryAllocation && cudaMemGetInfo(&available, &total) == cudaSuccess)
        return merkle_fail(
            visit->call, NO_MEMORY,
            "gpu%d is out of memory: this needs %zu bytes, and %zu of its %zu are free",
            visit->call->gpu, bytes, available, total);
    return merkle_check(visit, code, "allocate memory");
}

void merkle_try_to_pin(struct merkle_visit *visit, size_t bytes) {
    if (cudaMallocHost(&visit->pinned, bytes) != cudaSuccess)
        visit->pinned = NULL;
}

static cudaError_t enqueue_copy(struct merkle_copy copy, cudaStream_t stream) {
    if (copy.lines == 1 || copy.pitch == copy.width)
        return cudaMemcpyAsync(copy.to, copy.from, copy.lines * copy.width, cudaMemcpyDefault,
                               stream);
    if (copy.pitch <= INT_MAX) // The most that a GPU's copy engine takes.
        return cudaMemcpy2DAsync(copy.to, copy.width, copy.from, copy.pitch, copy.width, copy.lines,
                                 cudaMemcpyDefault, stream);
    cudaError_t code = cudaSuccess;
    for (size_t line = 0; code == cudaSuccess && line < copy.lines; line++)
        code = cudaMemcpyAsync((char *)copy.to + line * copy.width,
                               (const char *)copy.from + line * copy.pitch, copy.width,
                               cudaMemcpyDefault, stream);
    return code;
}

bool merkle_transfer(struct merkle_visit *visit, unsigned queue, const struct merkle_copy *copies,
                     size_t count) {
    cudaError_t code = cudaSuccess;
    for (size_t i = 0; code == cudaSuccess && i < count; i++)
        code = enqueue_copy(copies[i], visit->queues[queue].stream);
    return merkle_check(visit, code, "copy memory");
}

bool merkle_wait(struct merkle_visit *visit, unsigned queue) {
    uint64_t queued = visit->queued[queue];
    visit->queued[queue] = 0;
    return merkle_check(visit, cudaStreamSynchronize(visit->queues[queue].stream),
                        "finish its work") &&
           merkle_advance(visit->call, queued);
}
