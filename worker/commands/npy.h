// The header of NumPy's .npy files, in versions 1 to 3 of the format, for arrays of 64-bit words.
// A message continues a sentence that the caller begins with the file's name.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum {
    NPY_HEADER_MAX = 16384, // NumPy itself reads none of over 10,000 bytes unless it is told to.
    NPY_RANK_MAX = 3,
};

struct npy_header {
    size_t size; // In bytes. The array follows.
    bool is_signed, big_endian, fortran_order;
    size_t rank;
    uint64_t shape[NPY_RANK_MAX]; // 1 beyond the rank.
};

// `start` holds a file's first NPY_HEADER_MAX bytes, or all of a shorter file.

// Whether NumPy has written the file: it is a .npy, or a .npz archive of them.
bool npy_recognise(const uint8_t *start, size_t size);

// Refuses an archive, any type but uint64 and int64, and a rank of 0 or above NPY_RANK_MAX.
MUST_USE bool npy_parse(const uint8_t *start, size_t size, struct npy_header *header,
                        struct error *error);

// Puts the array's words into the host's byte order, and refuses a negative one. It writes to them
// only if they are big-endian.
MUST_USE bool npy_take_words(const struct npy_header *header, uint64_t *words, uint64_t count,
                             struct error *error);

// A number for each of the array's dimensions: "16, 3".
struct npy_list {
    char text[NPY_RANK_MAX * 24];
};
struct npy_list npy_list(const struct npy_header *header, const uint64_t numbers[NPY_RANK_MAX]);
