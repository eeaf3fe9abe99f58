// BLAKE-512's rounds on a GPU. A word here is a number: the hash reads its bytes big-endian.
#pragma once

#include "kernels/blake.cuh"
#include "kernels/blake512/plan.h"

namespace blake512 {

using blake::Words;

DEVICE_FN uint64_t iv(int i) {
    constexpr uint64_t IV[] = {BLAKE_IV};
    return IV[i];
}

DEVICE_FN uint64_t constant(int i) {
    constexpr uint64_t CONSTANTS[] = {BLAKE512_CONSTANTS};
    return CONSTANTS[i];
}

DEVICE_FN int b_turn(int half) {
    return half % 2 ? 11 : 25;
}

// What a half adds, given its message word.
DEVICE_FN uint64_t addend(uint64_t word, int round, int half) {
    return word ^ constant(blake::sigma(round, half ^ 1));
}

// For a message in registers, in the shortest code.
DEVICE_FN void mix_half(Words &v, const Words &m, int round, int half) {
    blake::mix_half<blake::Turns::SHIFTS>(
        v, half, addend(m[blake::sigma(round, half)], round, half), b_turn(half));
}

} // namespace blake512
