// The file names its own inode and time of birth, which no copy of it shares. Each write makes a
// new file, so an old one that is copied over it does not match either.
#include "server/data_folder/sequence_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME "sequence"
#define DRAFT "sequence.draft"

enum { LINE_MAX_SIZE = 96 };

static int compose(int file, int64_t sequence, char line[LINE_MAX_SIZE]) {
    struct statx status = {0};
    statx(file, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status);
    return snprintf(line, LINE_MAX_SIZE, "%" PRId64 " %llu %lld.%09u\n", sequence, status.stx_ino,
                    status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

struct sequence_note sequence_file_read(const struct data_folder *folder) {
    int file = openat(folder->lock, NAME, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return (struct sequence_note){0};
    char line[LINE_MAX_SIZE] = "", own[LINE_MAX_SIZE];
    bool whole = read(file, line, sizeof line - 1) > 0;
    int64_t sequence = strtoll(line, NULL, 10);
    compose(file, sequence, own);
    close(file);
    return (struct sequence_note){true, !whole || strcmp(line, own) != 0, sequence};
}

bool sequence_file_write(const struct data_folder *folder, int64_t sequence, struct error *error) {
    unlinkat(folder->lock, DRAFT, 0);
    int file = openat(folder->lock, DRAFT, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    char line[LINE_MAX_SIZE];
    size_t size = (size_t)compose(file, sequence, line);
    bool written = file >= 0 && write(file, line, size) == (ssize_t)size && fsync(file) == 0 &&
                   renameat(folder->lock, DRAFT, folder->lock, NAME) == 0 &&
                   fsync(folder->lock) == 0;
    if (!written)
        error_set(error, "cannot write %s/" NAME ": %s", folder->path, strerror(errno));
    if (file >= 0)
        close(file);
    return written;
}
