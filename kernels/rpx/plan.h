// All of a grinding search that the host can work out ahead for a GPU.
#pragma once

#include "kernels/kernel.h"
#include "kernels/rpx/constants.h"

#ifdef __cplusplus
extern "C" {
#endif

// The first and the last layer are linear, so each needs only one line of the MDS matrix.
struct rpx_plan {
    uint64_t prestate[RPX_WIDTH];       // The first S-boxes' inputs for a nonce of 0,
    uint32_t nonce_weights[RPX_WIDTH];  // and how far the nonce moves each.
    uint32_t output_weights[RPX_WIDTH]; // The output lane is this sum of the last S-boxes' outputs,
    uint64_t output_key;                // plus this.
    uint64_t start, stride;
    uint64_t bound; // A hit's hash is at most this.
    uint32_t count;
    bool reverse;
};

struct rpx_plan rpx_make_plan(const struct launch *launch);

#ifdef __cplusplus
}
#endif
