// Stands in for cuda/ in a build without the CUDA Toolkit, which opens no GPU.
#include "worker/ecm/backend.h"

#ifndef ADIT_CUDA

const struct ecm_backend *ecm_gpu_backend(void) {
    return NULL;
}

#endif
