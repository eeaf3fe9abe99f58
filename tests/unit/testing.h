// What every unit test includes.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif
#include <cmocka.h>
#ifdef __cplusplus
}
#endif

#undef fail // Adit has its own. Tests use fail_msg().
#undef fail_msg
#define fail_msg(...)                                                                              \
    (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#define assert_contains(text, part)                                                                \
    (strstr(text, part) ? (void)0 : fail_msg("\"%s\" lacks \"%s\"", text, part))

// For a call that takes the `error` in scope.
#define assert_succeeds(call) ((call) ? (void)0 : fail_msg("%s: %s", #call, error.message))

#define assert_between(value, low, high)                                                           \
    ((value) >= (low) && (value) <= (high)                                                         \
         ? (void)0                                                                                 \
         : fail_msg("%s is %g, not from %g to %g", #value, (double)(value), (double)(low),         \
                    (double)(high)))

enum { EXIT_SKIPPED = 77 };

// SplitMix64. Every property test starts from a fixed seed.
static inline uint64_t next_random(uint64_t *seed) {
    uint64_t x = *seed += UINT64_C(0x9e3779b97f4a7c15);
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline void fill_random(uint64_t *seed, uint8_t *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)next_random(seed);
}

// In (0, 1].
static inline double next_fraction(uint64_t *seed) {
    return (double)((next_random(seed) >> 11) + 1) / 0x1p53;
}

// A word whose halves are often at or next to the places where carries turn.
static inline uint64_t next_edge(uint64_t *seed) {
    static const uint32_t edges[] = {0,          1,          2,          0x7fffffff,
                                     0x80000000, 0xfffffffd, 0xfffffffe, 0xffffffff};
    uint64_t word = next_random(seed), pick = next_random(seed);
    uint64_t low = pick & 0x30 ? edges[pick & 7] : word & 0xffffffff;
    uint64_t high = pick & 0x3000 ? edges[pick >> 8 & 7] : word >> 32;
    return high << 32 | low;
}
