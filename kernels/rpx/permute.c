// The RPX256 permutation. Each step goes across the lanes, whose products overlap in a processor.
#include "kernels/goldilocks/field.h"
#include "kernels/rpx/hash.h"

typedef struct {
    uint64_t lane[RPX_WIDTH];
} lanes;

static const uint64_t first_keys[RPX_ROUNDS][RPX_WIDTH] = {RPX_FIRST_KEYS};
static const uint64_t second_keys[RPX_ROUNDS / 2][RPX_WIDTH] = {RPX_SECOND_KEYS};

// Only an MDS layer's results are canonical, and one comes last.
static uint64_t mul(uint64_t a, uint64_t b) {
    return gl_fold((gl_wide)a * b);
}

static lanes mds_add(lanes x, const uint64_t keys[RPX_WIDTH]) {
    static const uint8_t row[2 * RPX_WIDTH] = {RPX_MDS_ROW, RPX_MDS_ROW};
    lanes y;
    for (int i = 0; i < RPX_WIDTH; i++) {
        gl_wide sum = keys[i];
        for (int j = 0; j < RPX_WIDTH; j++)
            sum += (gl_wide)x.lane[j] * row[RPX_WIDTH + j - i];
        y.lane[i] = gl_reduce(sum);
    }
    return y;
}

// x^(2^squarings) * y
static lanes climb(lanes x, int squarings, lanes y) {
    while (squarings--)
        for (int i = 0; i < RPX_WIDTH; i++)
            x.lane[i] = mul(x.lane[i], x.lane[i]);
    for (int i = 0; i < RPX_WIDTH; i++)
        x.lane[i] = mul(x.lane[i], y.lane[i]);
    return x;
}

static lanes times(lanes x, lanes y) {
    return climb(x, 0, y);
}

// The exponent is 0x92492491b6db6db7: in octal, ten ones, a zero, ten sixes and a seven.
static lanes seventh_root(lanes x) {
    lanes x2 = times(x, x), x4 = times(x2, x2);
    lanes c = climb(x4, 3, x4), d = climb(c, 6, c), e = climb(d, 12, d), f = climb(e, 6, c);
    lanes g = climb(f, 31, f);
    return climb(climb(g, 1, f), 2, times(times(x4, x2), x));
}

// An element of the extension in which phi^3 = phi + 1.
typedef struct {
    uint64_t c0, c1, c2;
} cubic;

static uint64_t dot(cubic a, uint64_t b0, uint64_t b1, uint64_t b2) {
    return gl_fold((gl_wide)mul(a.c0, b0) + mul(a.c1, b1) + mul(a.c2, b2));
}

static cubic cubic_mul(cubic a, cubic b) {
    uint64_t b02 = gl_add(b.c0, b.c2), b12 = gl_add(b.c1, b.c2);
    return (cubic){dot(a, b.c0, b.c2, b.c1), dot(a, b.c1, b02, b12), dot(a, b.c2, b.c1, b02)};
}

static lanes add_cubic_pow7(lanes x, const uint64_t keys[RPX_WIDTH]) {
    for (int i = 0; i < RPX_WIDTH; i++)
        x.lane[i] = gl_add(x.lane[i], keys[i]);
    for (uint64_t *lane = x.lane; lane < x.lane + RPX_WIDTH; lane += 3) {
        cubic a = {lane[0], lane[1], lane[2]}, a2 = cubic_mul(a, a);
        a = cubic_mul(cubic_mul(a2, a), cubic_mul(a2, a2));
        lane[0] = a.c0;
        lane[1] = a.c1;
        lane[2] = a.c2;
    }
    return x;
}

void rpx_permute(uint64_t state[RPX_WIDTH]) {
    lanes x;
    for (int i = 0; i < RPX_WIDTH; i++)
        x.lane[i] = state[i];
    for (int round = 0; round + 1 < RPX_ROUNDS; round += 2) {
        x = mds_add(x, first_keys[round]);
        for (int i = 0; i < RPX_WIDTH; i++)
            x.lane[i] = gl_pow7(x.lane[i]);
        x = seventh_root(mds_add(x, second_keys[round / 2]));
        x = add_cubic_pow7(x, first_keys[round + 1]);
    }
    x = mds_add(x, first_keys[RPX_ROUNDS - 1]);
    for (int i = 0; i < RPX_WIDTH; i++)
        state[i] = x.lane[i];
}
