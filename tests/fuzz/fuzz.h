// What the libFuzzer targets share. A target states its properties with assert().
#pragma once

#include <assert.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// With a NUL and nothing after it, so that a read past the end is seen. For the caller to free.
static inline char *fuzz_text(const uint8_t *data, size_t size) {
    return memcpy(allocate(size + 1), data, size);
}

struct bytes {
    const uint8_t *data;
    size_t size;
};

// A stream arrives in pieces, and in an input this byte stands between them.
enum { PIECE_END = 0xff };

static inline struct bytes fuzz_next_piece(struct bytes *rest) {
    const uint8_t *end = memchr(rest->data, PIECE_END, rest->size);
    struct bytes piece = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    size_t taken = piece.size + (end != NULL);
    *rest = (struct bytes){rest->data + taken, rest->size - taken};
    return piece;
}

// A file in memory, which lasts until its descriptor is closed.
struct fuzz_file {
    int descriptor;
    char path[32];
};

static inline struct fuzz_file fuzz_file(const void *data, size_t size) {
    struct fuzz_file file = {memfd_create("fuzz", 0)};
    require(write(file.descriptor, data, size) == (ssize_t)size, "cannot write a file in memory");
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}
