// Numbers and coins in Sia's v2 encoding. Both are little-endian.
#pragma once

#include <stdio.h>

#include "kernels/bytes.h"
#include "proto/amount.h"

enum { SIA_NUMBER_SIZE = 8, SIA_COINS_SIZE = 16 };

static inline void sia_write_number(FILE *file, uint64_t number) {
    uint8_t bytes[SIA_NUMBER_SIZE];
    store_le64(bytes, number);
    fwrite(bytes, 1, sizeof bytes, file);
}

static inline uint128 sia_load_coins(const uint8_t bytes[SIA_COINS_SIZE]) {
    return (uint128)load_le64(&bytes[SIA_NUMBER_SIZE]) << 64 | load_le64(bytes);
}
