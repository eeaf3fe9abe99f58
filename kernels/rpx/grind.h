// Grinding: the search for a nonce that, added to one lane, leaves another low once permuted.
#pragma once

#include "kernels/rpx/hash.h"

#ifdef __cplusplus
extern "C" {
#endif

// The lanes, each big-endian, and then a byte for each other member of struct rpx_grind.
enum { RPX_TEMPLATE_SIZE = 8 * RPX_WIDTH + 3 };

struct rpx_grind {
    uint64_t lanes[RPX_WIDTH];
    unsigned nonce_lane, output_lane;
    bool reverse; // The hash is the output lane with its bits in reverse order.
};

// Whatever the bytes, the lanes that the result names exist.
struct rpx_grind rpx_grind_read(const uint8_t template_bytes[RPX_TEMPLATE_SIZE]);
void rpx_grind_write(const struct rpx_grind *grind, uint8_t template_bytes[RPX_TEMPLATE_SIZE]);

// What is wrong with a template, or NULL.
const char *rpx_grind_fault(const uint8_t template_bytes[RPX_TEMPLATE_SIZE]);

// The hash, from the output lane's canonical value.
uint64_t rpx_grind_finish(const struct rpx_grind *grind, uint64_t output);

uint64_t rpx_grind_hash(const struct rpx_grind *grind, uint64_t nonce);

#ifdef __cplusplus
}
#endif
