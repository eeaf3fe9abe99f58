// Words from bytes and back, whatever the alignment.
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

static inline uint32_t load_le32(const uint8_t *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return le32toh(word);
}

static inline uint32_t load_be32(const uint8_t *bytes) {
    return __builtin_bswap32(load_le32(bytes));
}

static inline uint64_t load_le64(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return le64toh(word);
}

static inline uint64_t load_be64(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return be64toh(word);
}

static inline void store_le32(uint8_t *bytes, uint32_t word) {
    word = htole32(word);
    memcpy(bytes, &word, sizeof word);
}

static inline void store_be32(uint8_t *bytes, uint32_t word) {
    store_le32(bytes, __builtin_bswap32(word));
}

static inline void store_le64(uint8_t *bytes, uint64_t word) {
    word = htole64(word);
    memcpy(bytes, &word, sizeof word);
}

static inline void store_be64(uint8_t *bytes, uint64_t word) {
    word = htobe64(word);
    memcpy(bytes, &word, sizeof word);
}
