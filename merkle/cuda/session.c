#include "merkle/cuda/session.h"

#include <limits.h>

bool merkle_check(struct merkle_session *session, cudaError_t code, const char *doing) {
    if (code == cudaSuccess)
        return true;
    merkle_set_error(session->call,
                     code == cudaErrorMemoryAllocation ? ADIT_MERKLE_NO_MEMORY
                                                       : ADIT_MERKLE_GPU_FAILED,
                     "gpu%d cannot %s: %s", session->call->gpu, doing, cudaGetErrorString(code));
    return false;
}

bool merkle_session_open(struct merkle_session *session, struct merkle_call *call) {
    *session = (struct merkle_session){call, merkle_current_context()};
    int multiprocessors = 0;
    cudaError_t code =
        cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, call->gpu);
    session->queues[0] = (struct merkle_queue){call->options.stream, multiprocessors};
    session->queues[1] = (struct merkle_queue){NULL, multiprocessors};
    session->opened =
        merkle_check(session, code, "be described") &&
        merkle_check(session, cudaSetDevice(call->gpu), "be opened") &&
        merkle_check(session, cudaStreamSynchronize(session->queues[0].stream),
                     "finish the caller's stream") &&
        merkle_check(session,
                     cudaStreamCreateWithFlags(&session->queues[1].stream, cudaStreamNonBlocking),
                     "make a stream");
    return session->opened;
}

void merkle_session_close(struct merkle_session *session) {
    if (session->opened) {
        for (unsigned queue = 0; queue < MERKLE_QUEUES; queue++)
            cudaStreamSynchronize(session->queues[queue].stream);
        cudaStreamDestroy(session->queues[1].stream);
        cudaFree(session->memory);
        cudaFreeHost(session->pinned);
    }
    merkle_restore_context(session->callers_context);
}

bool merkle_allocate(struct merkle_session *session, size_t bytes) {
    cudaError_t code = bytes ? cudaMalloc(&session->memory, bytes) : cudaSuccess;
    size_t available, total;
    if (code == cudaErrorMemoryAllocation && cudaMemGetInfo(&available, &total) == cudaSuccess)
        return merkle_fail(
            session->call, NO_MEMORY,
            "gpu%d is out of memory: this needs %zu bytes, and %zu of its %zu are free",
            session->call->gpu, bytes, available, total);
    return merkle_check(session, code, "allocate memory");
}

void merkle_try_to_pin(struct merkle_session *session, size_t bytes) {
    if (cudaMallocHost(&session->pinned, bytes) != cudaSuccess)
        session->pinned = NULL;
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

bool merkle_transfer(struct merkle_session *session, unsigned queue,
                     const struct merkle_copy *copies, size_t count) {
    cudaError_t code = cudaSuccess;
    for (size_t i = 0; code == cudaSuccess && i < count; i++)
        code = enqueue_copy(copies[i], session->queues[queue].stream);
    return merkle_check(session, code, "copy memory");
}

bool merkle_wait(struct merkle_session *session, unsigned queue) {
    uint64_t queued = session->queued[queue];
    session->queued[queue] = 0;
    return merkle_check(session, cudaStreamSynchronize(session->queues[queue].stream),
                        "finish its work") &&
           merkle_advance(session->call, queued);
}
