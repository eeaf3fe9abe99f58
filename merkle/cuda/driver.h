// Calls to CUDA's driver API. Unlike the runtime's, they make no context, which would cost the GPU
// hundreds of megabytes.
#pragma once

#include <cuda.h>

// The thread's current context, which decides its current device. NULL if it has none.
CUcontext merkle_current_context(void);
void merkle_restore_context(CUcontext context);
