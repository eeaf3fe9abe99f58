// The table that takes a quarter off the inverse S-box, which is the seventh root in the field.
//
// Let w = x^e, where 7 e + 1 = (p - 1) / RPX_UNITS, and let r = x w^6. Then r^7 = x u^6 for
// u = r w = x^(7 e + 1), which is one of only RPX_UNITS roots of unity. So the root of x is r times
// a factor that depends on u alone. docs/internals/rpx-kernel.md has more.
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { RPX_UNITS = 4 * 65537, RPX_BUCKETS = 1 << 16, RPX_SLOT_BITS = 19 };

struct __attribute__((aligned(16))) rpx_root {
    uint64_t unit, factor; // factor^7 unit^6 = 1
};

// A perfect hash table. A unit's low bits pick its bucket, whose twist gives it a slot of its own.
// The other slots repeat the unit 1, so every slot is true, wherever a search may land.
struct rpx_roots {
    struct rpx_root slots[1 << RPX_SLOT_BITS];
    uint8_t twists[RPX_BUCKETS];
};

#define RPX_SLOT(low, high, twist) ((uint32_t)((high) + (twist) * (low)) >> (32 - RPX_SLOT_BITS))

// The first call builds it, in about 25 ms. It is 8 MiB of plain bytes, to copy to a device.
const struct rpx_roots *rpx_get_roots(void);

#ifdef __cplusplus
}
#endif
