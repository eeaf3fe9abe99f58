#include "kernels/rpx/roots.h"

#include <assert.h>
#include <pthread.h>
#include <stdbool.h>

#include "kernels/goldilocks/field.h"

enum { GENERATOR = 7, BUCKET_MAX = 20, SLOTS = 1 << RPX_SLOT_BITS };

// All are written once, by build().
static struct rpx_roots roots;
static struct rpx_root sorted[RPX_UNITS]; // By bucket.
static uint32_t starts[RPX_BUCKETS + 1];  // Where each bucket begins in that.

// If g generates the units, so does g^7, and the factor of g^(7 i) is g^(-6 i).
static void sort_into_buckets(void) {
    uint64_t g = gl_pow(GENERATOR, (GL_P - 1) / RPX_UNITS);
    struct rpx_root root = {1, 1}, step = {gl_pow7(g), gl_pow(g, RPX_UNITS - 6)};
    for (int i = 0; i < RPX_UNITS; i++, root.unit = gl_mul(root.unit, step.unit))
        starts[root.unit % RPX_BUCKETS]++;
    for (int bucket = 0; bucket < RPX_BUCKETS; bucket++)
        starts[bucket + 1] += starts[bucket];
    for (int i = 0; i < RPX_UNITS; i++) {
        sorted[--starts[root.unit % RPX_BUCKETS]] = root;
        root = (struct rpx_root){gl_mul(root.unit, step.unit), gl_mul(root.factor, step.factor)};
    }
}

static uint32_t slot_of(uint64_t unit, uint32_t twist) {
    return RPX_SLOT(unit, unit >> 32, twist);
}

// Gives each of `count` roots its slot under this twist, unless any is taken.
static bool place(const struct rpx_root *root, uint32_t count, uint32_t twist, bool taken[SLOTS]) {
    for (uint32_t i = 0; i < count; i++) {
        if (taken[slot_of(root[i].unit, twist)]) {
            while (i-- > 0)
                taken[slot_of(root[i].unit, twist)] = false;
            return false;
        }
        taken[slot_of(root[i].unit, twist)] = true;
    }
    for (uint32_t i = 0; i < count; i++)
        roots.slots[slot_of(root[i].unit, twist)] = root[i];
    return true;
}

// The fullest buckets go first, while there is most room.
static void build(void) {
    static bool taken[SLOTS];
    sort_into_buckets();
    for (int slot = 0; slot < SLOTS; slot++)
        roots.slots[slot] = (struct rpx_root){1, 1};
    for (uint32_t size = BUCKET_MAX; size > 0; size--) {
        for (int bucket = 0; bucket < RPX_BUCKETS; bucket++) {
            if (starts[bucket + 1] - starts[bucket] != size)
                continue;
            while (!place(&sorted[starts[bucket]], size, roots.twists[bucket], taken)) {
                assert(roots.twists[bucket] < UINT8_MAX);
                roots.twists[bucket]++;
            }
        }
    }
}

const struct rpx_roots *rpx_get_roots(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    return &roots;
}
