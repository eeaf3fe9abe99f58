// What only the driver can do without making a context, which costs a GPU hundreds of megabytes.
#pragma once

#include <cuda.h>

// The thread's current context, which is what its current device is. NULL if it has none.
CUcontext merkle_current_context(void);
void merkle_restore_context(CUcontext context);
