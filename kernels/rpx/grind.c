#include "kernels/rpx/grind.h"

#include "kernels/bytes.h"
#include "kernels/goldilocks/field.h"
#include "kernels/rpx/rules.h"
#include "kernels/table.h"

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

static void rpx_hash(const uint8_t *template_bytes, const uint8_t *nonce, uint8_t *hash) {
    struct rpx_grind grind = rpx_grind_read(template_bytes);
    store_be64(hash, rpx_grind_hash(&grind, load_be64(nonce)));
}

static const char *template_fault(const uint8_t *template_bytes) {
    if (template_bytes[NONCE_LANE_AT] >= RPX_WIDTH)
        return "has a nonce lane, its 97th byte, that is not from 0 to 11";
    if (template_bytes[OUTPUT_LANE_AT] >= RPX_WIDTH)
        return "has an output lane, its 98th byte, that is not from 0 to 11";
    return template_bytes[REVERSE_AT] > 1 ? "has a last byte, reverse, that is not 0 or 1" : NULL;
}

// lambda_vm's 14-bit answer for a seed of spaces, 705. With 2^28 moved from its lane to the nonce,
// there are enough nonces before it for it to fall to any of a GPU's threads.
static const struct known_answer seed_of_spaces = {
    .template_bytes = {0x4d, 0xac, 0xcb, 0x44, 0xbd, 0xa7, 0xdd, 0x85, 0x78, 0xc4, 0x1b, 0x22, 0xdc,
                       0x2d, 0x74, 0x58, 0x28, 0x00, 0x9f, 0x06, 0xab, 0xfd, 0xe2, 0x4e, 0x82, 0xdd,
                       0x89, 0x46, 0xfa, 0xbd, 0x10, 0x3e, 0xff, 0xff, 0xff, 0xfe, 0xf0, 0x00, 0x00,
                       0x01, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
                       0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
                       0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x05, 0x00, 0x00, 0x00, 0x00, 0x4c, 0x4d,
                       0x46, 0x4c, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00,
                       0x00, 0x00, 0x00, 0x00, 0x00, 0x04, 0x00, 0x00},
    .nonce = {0x00, 0x00, 0x00, 0x00, 0x10, 0x00, 0x02, 0xc1},
    .hash = {0x00, 0x01, 0x14, 0x57, 0xdf, 0x7c, 0x17, 0xe7},
};

const struct algo rpx_algo = {
    .name = "rpx",
    .template_size = RPX_TEMPLATE_SIZE,
    .nonce_size = 8,
    .hash_size = 8,
    .nonce_limit = GL_P,
    .template_fault = template_fault,
    .hash = rpx_hash,
    .known = &seed_of_spaces,
    .rules = rpx_rules,
};
