// The CPU kernel, with a nonce in each vector lane. A file per instruction set includes it.
#pragma once

#include "kernels/goldilocks/vector.h"
#include "kernels/qpow/kernels.h"
#include "kernels/qpow/plan.h"

enum { WIDTH = POSEIDON2_WIDTH };

// E over the integers. It multiplies by 28 at most, so 32-bit halves cannot overflow.
VECTOR_FN void mix(vector x[WIDTH]) {
    for (int group = 0; group < WIDTH; group += 4) {
        vector a = x[group], b = x[group + 1], c = x[group + 2], d = x[group + 3];
        vector sum = (a + b) + (c + d);
        x[group] = (sum + b) + (a + b);
        x[group + 1] = (sum + b) + 2 * c;
        x[group + 2] = (sum + d) + (c + d);
        x[group + 3] = (sum + d) + 2 * a;
    }
    for (int k = 0; k < 4; k++) {
        vector column = x[k] + x[4 + k] + x[8 + k];
        for (int i = k; i < WIDTH; i += 4)
            x[i] += column;
    }
}

static void external_layer(vector state[WIDTH]) {
    vector low[WIDTH], high[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        low[i] = state[i] & GL_EPSILON;
        high[i] = state[i] >> 32;
    }
    mix(low);
    mix(high);
    for (int i = 0; i < WIDTH; i++)
        state[i] = vector_join(low[i], high[i]);
}

static void partial_rounds(vector state[WIDTH], const uint64_t *addends) {
    for (int round = 0; round < POSEIDON2_PARTIAL; round++) {
        state[0] = vector_pow7_add(state[0], vector_all(addends[round]));
        vector low = {0}, high = {0};
        for (int i = WIDTH - 1; i >= 0; i--) {
            low += state[i] & GL_EPSILON;
            high += state[i] >> 32;
        }
        vector sum = vector_join(low, high);
        for (int i = 0; i < WIDTH; i++)
            state[i] = vector_mul_add(state[i], vector_all(poseidon2_diagonal[i]), sum);
    }
}

// Lane 0 after the fourth permutation, for the nonces from index `first` on.
static vector deciding_lane(const struct qpow_plan *plan, const struct qpow_schedule *schedule,
                            uint32_t first) {
    static const uint64_t weights6[] = {QPOW_WORD6_WEIGHTS}, weights7[] = {QPOW_WORD7_WEIGHTS};
    vector word6 = {0}, word7 = {0}, state[WIDTH];
    for (uint32_t lane = 0; lane < VECTOR_LANES; lane++) {
        uint64_t swapped = __builtin_bswap64(plan->counter + (first + lane) * plan->stride);
        word6[lane] = swapped & GL_EPSILON;
        word7[lane] = swapped >> 32;
    }
    for (int i = 0; i < WIDTH; i++) {
        vector low = word6 * weights6[i] + word7 * weights7[i] + (plan->prestate[i] & GL_EPSILON);
        state[i] = vector_join(low, vector_all(plan->prestate[i] >> 32));
    }
    for (int round = 0; round < QPOW_FULL_ROUNDS; round++) {
        for (int i = 0; i < WIDTH; i++)
            state[i] = vector_pow7_add(state[i], vector_all(schedule->full[round][i]));
        external_layer(state);
        if (round == 7)
            external_layer(state);
        else if (round % 8 == 3)
            partial_rounds(state, schedule->partial);
    }
    return state[0];
}

void QPOW_CPU_SEARCH(const struct launch *launch, uint32_t first, uint32_t end, struct hits *hits) {
    const struct qpow_schedule *schedule = qpow_get_schedule();
    struct qpow_plan plan = qpow_make_plan(launch);
    for (uint32_t index = first; index < end; index += VECTOR_LANES) {
        vector lanes = deciding_lane(&plan, schedule, index);
        for (uint32_t lane = 0; lane < VECTOR_LANES && index + lane < end; lane++)
            if (__builtin_bswap64(gl_reduce(lanes[lane])) <= plan.bound)
                hits_add(hits, index + lane);
    }
}
