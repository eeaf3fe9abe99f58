// What CPU kernels are written in: VECTOR_LANES words at once, with a nonce in each lane. The file
// of an instruction set defines VECTOR_LANES.
#pragma once

#include <stdint.h>

typedef uint64_t vector __attribute__((vector_size(8 * VECTOR_LANES)));

// A file that is compiled for any processor names its instruction set here.
#ifndef VECTOR_TARGET
#define VECTOR_TARGET
#endif

#define VECTOR_FN static inline VECTOR_TARGET __attribute__((always_inline))

#ifdef __SANITIZE_ADDRESS__
#define VECTOR_UNROLLED _Pragma("GCC unroll 1") // Or the checks would take long to compile.
#else
#define VECTOR_UNROLLED _Pragma("GCC unroll 16")
#endif

VECTOR_FN vector vector_all(uint64_t word) {
    return (vector){0} + word;
}

// How far the nonces of the indices from `first` on are from a launch's start.
VECTOR_FN vector vector_steps(uint32_t first, uint64_t stride) {
    vector lanes = {0};
    for (uint32_t lane = 0; lane < VECTOR_LANES; lane++)
        lanes[lane] = lane * stride;
    return lanes + first * stride;
}
