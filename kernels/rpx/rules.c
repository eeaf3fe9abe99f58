// A seed is in the bytes that its prover writes: lambda_vm's words are big-endian, and Miden's and
// Plonky3's little-endian.
#include "kernels/rpx/rules.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/rpx/grind.h"

#define LAMBDA_VM_PREFIX UINT64_C(0x0123456789abcded)

enum { STATE_SIZE = 8 * RPX_WIDTH, PENDING_MAX = RPX_RATE - 1 };

// The leaf of an inner digest and the nonce, which is one block.
static void lambda_vm(const uint8_t *seed, size_t size, unsigned bits, uint8_t *template_bytes) {
    uint64_t words[RPX_DIGEST + 2] = {LAMBDA_VM_PREFIX, [RPX_DIGEST + 1] = (uint64_t)bits << 56};
    for (size_t i = 0; i < RPX_DIGEST; i++)
        words[1 + i] = load_be64(&seed[8 * i]);
    uint8_t inner[RPX_NODE_SIZE];
    rpx_leaf(words, RPX_DIGEST + 2, inner);

    struct rpx_grind grind = {
        .lanes = {[RPX_LENGTH_LANE] = RPX_DIGEST + 1, [RPX_TAG_LANE] = RPX_LEAF_TAG},
        .nonce_lane = RPX_DIGEST,
    };
    for (size_t i = 0; i < RPX_DIGEST; i++)
        grind.lanes[i] = load_be64(&inner[8 * i]);
    rpx_grind_write(&grind, template_bytes);
}

// merge_with_int() of miden-crypto up to 0.20, whose capacity comes before its rate.
static void winterfell(const uint8_t *seed, size_t size, unsigned bits, uint8_t *template_bytes) {
    enum { RATE_AT = RPX_WIDTH - RPX_RATE };
    struct rpx_grind grind = {{RPX_DIGEST + 1}, RATE_AT + RPX_DIGEST, RATE_AT, .reverse = true};
    for (size_t i = 0; i < RPX_DIGEST; i++)
        grind.lanes[RATE_AT + i] = load_le64(&seed[8 * i]);
    rpx_grind_write(&grind, template_bytes);
}

// The duplex challenger of Plonky3 0.6. The seed is its state, and then its pending inputs.
static void plonky3(const uint8_t *seed, size_t size, unsigned bits, uint8_t *template_bytes) {
    size_t pending = (size - STATE_SIZE) / 8;
    struct rpx_grind grind = {{0}, (unsigned)pending, RPX_RATE - 1, .reverse = true};
    for (size_t i = 0; i < pending; i++)
        grind.lanes[i] = load_le64(&seed[STATE_SIZE + 8 * i]);
    for (size_t i = RPX_RATE; i < RPX_WIDTH; i++)
        grind.lanes[i] = load_le64(&seed[8 * i]);
    grind.lanes[RPX_RATE] = gl_add(grind.lanes[RPX_RATE], pending + 1);
    rpx_grind_write(&grind, template_bytes);
}

const struct rule rpx_rules[] = {
    {"lambda_vm", RPX_NODE_SIZE, RPX_NODE_SIZE, 0, lambda_vm},
    {"winterfell", RPX_NODE_SIZE, RPX_NODE_SIZE, 1, winterfell},
    {"plonky3", STATE_SIZE, STATE_SIZE + 8 * PENDING_MAX, 0, plonky3},
    {0},
};
