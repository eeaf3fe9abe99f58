#include "kernels/rpx/grind.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"

enum { NONCE_LANE_AT = 8 * RPX_WIDTH, OUTPUT_LANE_AT, REVERSE_AT };

struct rpx_grind rpx_grind_read(const uint8_t template_bytes[RPX_TEMPLATE_SIZE]) {
    struct rpx_grind grind = {
        .nonce_lane = template_bytes[NONCE_LANE_AT] % RPX_WIDTH,
        .output_lane = template_bytes[OUTPUT_LANE_AT] % RPX_WIDTH,
        .reverse = template_bytes[REVERSE_AT] % 2,
    };
    for (size_t i = 0; i < RPX_WIDTH; i++)
        grind.lanes[i] = load_be64(&template_bytes[8 * i]);
    return grind;
}

void rpx_grind_write(const struct rpx_grind *grind, uint8_t template_bytes[RPX_TEMPLATE_SIZE]) {
    for (size_t i = 0; i < RPX_WIDTH; i++)
        store_be64(&template_bytes[8 * i], grind->lanes[i]);
    template_bytes[NONCE_LANE_AT] = (uint8_t)grind->nonce_lane;
    template_bytes[OUTPUT_LANE_AT] = (uint8_t)grind->output_lane;
    template_bytes[REVERSE_AT] = grind->reverse;
}

static uint64_t swap_fields(uint64_t x, unsigned bits, uint64_t lower) {
    return (x & lower) << bits | (x >> bits & lower);
}

uint64_t rpx_grind_finish(const struct rpx_grind *grind, uint64_t output) {
    if (!grind->reverse)
        return output;
    output = swap_fields(__builtin_bswap64(output), 4, 0x0f0f0f0f0f0f0f0f);
    return swap_fields(swap_fields(output, 2, 0x3333333333333333), 1, 0x5555555555555555);
}

uint64_t rpx_grind_hash(const struct rpx_grind *grind, uint64_t nonce) {
    uint64_t state[RPX_WIDTH];
    memcpy(state, grind->lanes, sizeof state);
    state[grind->nonce_lane] = gl_add(state[grind->nonce_lane], nonce);
    rpx_permute(state);
    return rpx_grind_finish(grind, state[grind->output_lane]);
}

const char *rpx_grind_fault(const uint8_t template_bytes[RPX_TEMPLATE_SIZE]) {
    if (template_bytes[NONCE_LANE_AT] >= RPX_WIDTH)
        return "has a nonce lane, its 97th byte, that is not from 0 to 11";
    if (template_bytes[OUTPUT_LANE_AT] >= RPX_WIDTH)
        return "has an output lane, its 98th byte, that is not from 0 to 11";
    return template_bytes[REVERSE_AT] > 1 ? "has a last byte, reverse, that is not 0 or 1" : NULL;
}
