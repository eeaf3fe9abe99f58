#include "common/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/file_copy.h"
#include "common/text.h"

enum { TOKEN_DIGITS_MIN = 32 };

bool file_read_stream(FILE *file, const char *name, char *text, size_t size, struct error *error) {
    size_t length = fread(text, 1, size, file);
    if (ferror(file))
        return fail(error, "cannot read %s: %s", name, strerror(errno));
    if (length == size)
        return fail(error, "%s is larger than %zu bytes", name, size - 1);
    text[length] = '\0';
    if (strlen(text) != length)
        return fail(error, "%s is not UTF-8 text: it holds a NUL byte, as UTF-16 does", name);
    if (strncmp(text, "\xef\xbb\xbf", 3) == 0)
        memmove(text, text + 3, length - 2);
    return true;
}

bool file_read_text(const char *path, char *text, size_t size, struct error *error) {
    FILE *file = fopen(file_copy_path(path, size), "rbe");
    if (!file)
        return fail(error, "cannot read %s: %s", path, strerror(errno));
    bool whole = file_read_stream(file, path, text, size, error);
    fclose(file);
    return whole;
}

bool file_parse_token(char *text, const char *name, char token[TOKEN_MAX], struct error *error) {
    const char *word = text_trim(text), *end = word;
    while (isgraph((unsigned char)*end))
        end++;
    if (end == word || end - word >= TOKEN_MAX || *end)
        return fail(error, "%s must hold one token and nothing else", name);
    snprintf(token, TOKEN_MAX, "%s", word);
    return true;
}

bool file_read_token_text(const char *path, char text[TOKEN_FILE_MAX], struct error *error) {
    if (file_read_text(path, text, TOKEN_FILE_MAX, error))
        return true;
    size_t digits = strspn(path, "0123456789abcdef");
    if (digits >= TOKEN_DIGITS_MIN && !strchr(path, '/'))
        error_set(error, "cannot read the token file, whose name looks like the token itself");
    return false;
}

bool file_read_token(const char *path, char token[TOKEN_MAX], struct error *error) {
    char text[TOKEN_FILE_MAX];
    return file_read_token_text(path, text, error) && file_parse_token(text, path, token, error);
}

static bool write_parts(int file, const struct iovec *parts, size_t count) {
    for (const struct iovec *part = parts; part < parts + count; part++)
        for (size_t done = 0; done < part->iov_len;) {
            ssize_t size = write(file, (const char *)part->iov_base + done, part->iov_len - done);
            if (size < 0)
                return false;
            done += (size_t)size;
        }
    return true;
}

bool file_write(const char *path, const struct iovec *parts, size_t count, struct error *error) {
    char temporary[PATH_MAX + 8];
    snprintf(temporary, sizeof temporary, "%s.XXXXXX", path);
    int file = mkstemp(temporary);
    bool written = file >= 0 && write_parts(file, parts, count) && fsync(file) == 0 &&
                   rename(temporary, path) == 0;
    if (!written)
        error_set(error, "cannot write %s: %s", path, strerror(errno));
    if (file >= 0) {
        close(file);
        if (!written)
            unlink(temporary);
    }
    return written;
}

bool file_write_text(const char *path, const char *text, struct error *error) {
    return file_write(path, &(struct iovec){(void *)text, strlen(text)}, 1, error);
}

bool file_sync_folder(const char *path, struct error *error) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    bool synced = (folder >= 0 && fsync(folder) == 0) ||
                  fail(error, "cannot sync %s: %s", path, strerror(errno));
    if (folder >= 0)
        close(folder);
    return synced;
}

bool file_can_create(const char *path, struct error *error) {
    FILE *file = fopen(path, "wxe");
    if (!file)
        return fail(error, "cannot write %s: %s", path,
                    errno == EEXIST ? "it exists, and is not overwritten" : strerror(errno));
    fclose(file);
    unlink(path);
    return true;
}

bool file_make_folder(const char *path, struct error *error) {
    char prefix[PATH_MAX];
    for (size_t length = 0; path[length];) {
        length += 1 + strcspn(path + length + 1, "/");
        snprintf(prefix, sizeof prefix, "%.*s", (int)length, path);
        if (mkdir(prefix, 0700) != 0 && errno != EEXIST)
            return fail(error, "cannot make the folder %s: %s", path, strerror(errno));
    }
    return true;
}
