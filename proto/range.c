#include "proto/range.h"

#include <inttypes.h>
#include <sys/param.h>

#include "kernels/bytes.h"

typedef unsigned __int128 uint128;

bool range_nonce(const struct range *range, size_t size, uint64_t offset, uint8_t *nonce) {
    uint128 carry = (uint128)offset * range->stride;
    while (size--) {
        carry += range->start[size];
        nonce[size] = (uint8_t)carry;
        carry >>= 8;
    }
    return carry == 0;
}

// How far a nonce is below the largest of its size, or 2^128 - 1 if it is further.
static uint128 headroom(const uint8_t *nonce, size_t size) {
    uint128 room = 0;
    for (size_t i = 0; i < size; i++) {
        if (room >> 120)
            return ~(uint128)0;
        room = room << 8 | (uint8_t)~nonce[i];
    }
    return room;
}

// How many nonces, `stride` apart, begin at this one and stay within its size.
static uint64_t steps(const uint8_t *nonce, size_t size, uint64_t stride, uint64_t most) {
    uint128 further = headroom(nonce, size) / stride;
    return further < most ? (uint64_t)further + 1 : most;
}

uint64_t range_room(const struct range *range, const struct algo *algo) {
    if (!algo->nonce_limit)
        return steps(range->start, algo->nonce_size, range->stride, RANGE_MAX);
    uint64_t start = load_be64(range->start);
    return start < algo->nonce_limit
               ? MIN((algo->nonce_limit - 1 - start) / range->stride + 1, RANGE_MAX)
               : 0;
}

bool range_check(const struct range *range, const struct algo *algo, struct error *error) {
    uint64_t room = range_room(range, algo);
    if (room == 0)
        return fail(error, "a nonce of %s must be below %016" PRIx64, algo->name,
                    algo->nonce_limit);
    return range->count <= room ||
           fail(error, "count runs past the largest nonce: there is room for %" PRIu64, room);
}

uint64_t range_run(const struct range *range, size_t size, uint64_t offset) {
    uint8_t nonce[NONCE_MAX];
    range_nonce(range, size, offset, nonce);
    size_t low = size < 8 ? size : 8;
    return steps(nonce + size - low, low, range->stride, range->count - offset);
}
