#include "worker/commands/matrix_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "worker/commands/matrix_shape.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the file's words are used as they lie");

// A pipe cannot be read twice, so the bytes that show its format are kept.
struct source {
    int file;
    uint8_t start[NPY_HEADER_MAX];
    size_t start_size;
    struct npy_header header; // Zeroed for raw words.
};

static bool cannot_read(const struct matrix_file *input, struct error *error) {
    return fail(error, "cannot read %s: %s", input->path, strerror(errno));
}

// Reads until `*size` has grown to `room`, or the input ends.
static bool fill(int file, uint8_t *bytes, size_t *size, size_t room) {
    for (ssize_t more = 1; more > 0 && *size < room; *size += (size_t)more)
        if ((more = read(file, bytes + *size, room - *size)) < 0)
            return false;
    return true;
}

// `bytes` are those after any header, and `has` is the error's verb. Raw words may or may not have
// the gap after their last column or row.
static bool check_size(const struct matrix_file *input, const struct npy_header *header,
                       const char *has, uint64_t bytes, struct error *error) {
    uint64_t bare = 8 * input->shape.words, padded = 8 * input->shape.padded_words;
    if (bytes == bare || bytes == padded)
        return true;
    if (header->size)
        return fail(error,
                    "%s is %s: it %s %" PRIu64
                    " bytes after its header, but the shape (%s) needs %" PRIu64,
                    input->path, bytes < bare ? "cut short" : "longer than one array", has, bytes,
                    npy_list(header, header->shape).text, bare);
    error_set(error, "%s %s %" PRIu64 " bytes, but this shape needs %" PRIu64, input->path, has,
              bytes, padded);
    return bare != padded &&
           fail(error, "%s, or %" PRIu64 " without its last gap", error->message, bare);
}

static bool map(struct matrix_file *input, size_t bytes, int protection, int flags, int file,
                struct error *error) {
    void *mapping = mmap(NULL, bytes, protection, MAP_PRIVATE | flags, file, 0);
    if (mapping == MAP_FAILED)
        return fail(error, "cannot map %zu bytes for %s: %s", bytes, input->path, strerror(errno));
    input->mapping = mapping;
    input->mapped_bytes = bytes;
    return true;
}

// A pipe has no size until it ends, so one spare byte is read to detect too long an input.
static bool copy_words(struct matrix_file *input, const struct source *source,
                       struct error *error) {
    size_t room = 8 * input->shape.padded_words + 1;
    size_t bytes = MIN(source->start_size - source->header.size, room);
    if (!map(input, room, PROT_READ | PROT_WRITE, MAP_ANONYMOUS, -1, error))
        return false;
    memcpy(input->mapping, source->start + source->header.size, bytes);
    if (!fill(source->file, input->mapping, &bytes, room))
        return cannot_read(input, error);
    return check_size(input, &source->header, bytes == room ? "has at least" : "has", bytes, error);
}

// `size` is a regular file's, or else -1. Such a file is used where it lies, if its words allow.
static bool load_words(struct matrix_file *input, const struct source *source, off_t size,
                       struct error *error) {
    const struct npy_header *header = &source->header;
    if (size >= 0 && !check_size(input, header, "has", (uint64_t)size - header->size, error))
        return false;
    bool in_place = size >= 0 && !header->big_endian && header->size % sizeof(uint64_t) == 0;
    if (in_place ? !map(input, (size_t)size, PROT_READ, 0, source->file, error)
                 : !copy_words(input, source, error))
        return false;
    uint64_t *words = (void *)(input->mapping + (in_place ? header->size : 0));
    input->matrix.words = words;
    input->matrix.word_count = input->shape.words;
    return npy_take_words(header, words, input->shape.words, error) ||
           fail(error, "%s %s", input->path, error->message);
}

static bool load(struct matrix_file *input, int file, const struct worker_options *options,
                 struct error *error) {
    struct source source = {file};
    struct stat status;
    bool is_regular = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    if ((is_regular && lseek(file, 0, SEEK_SET) < 0) ||
        !fill(file, source.start, &source.start_size, sizeof source.start))
        return cannot_read(input, error);
    bool is_npy = npy_recognise(source.start, source.start_size);
    if (is_npy && !npy_parse(source.start, source.start_size, &source.header, error))
        return fail(error, "%s %s", input->path, error->message);
    return matrix_shape_find(input->path, is_npy ? &source.header : NULL, options, &input->matrix,
                             &input->shape, error) &&
           load_words(input, &source, is_regular ? status.st_size : -1, error);
}

// Reading a mapped file that has shrunk or failed raises SIGBUS.
static void on_bus_error(int number) {
    static const char words[] = "adit-worker: the file has shrunk, or cannot be read any more\n";
    (void)!write(STDERR_FILENO, words, sizeof words - 1);
    _exit(EXIT_FAILURE);
}

bool matrix_file_open(struct matrix_file *input, const char *path,
                      const struct worker_options *options, struct error *error) {
    bool is_named = strcmp(path, "-") != 0;
    *input = (struct matrix_file){is_named ? path : "standard input"};
    signal(SIGBUS, on_bus_error);
    int file = is_named ? open(path, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    if (file < 0)
        return cannot_read(input, error);
    bool loaded = load(input, file, options, error);
    close(file);
    return loaded;
}

void matrix_file_close(struct matrix_file *input) {
    if (input->mapping)
        munmap(input->mapping, input->mapped_bytes);
}
