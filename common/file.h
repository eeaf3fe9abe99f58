// Small files, read and written whole. Messages name the path.
#pragma once

#include <stddef.h>
#include <stdio.h>
#include <sys/uio.h>

#include "common/error.h"

enum { TOKEN_MAX = 256, TOKEN_FILE_MAX = 4096 };

// Reads at most size - 1 bytes of text, less any byte-order mark, and ends them with a NUL. A pipe
// gives the same text each time.
MUST_USE bool file_read_text(const char *path, char *text, size_t size, struct error *error);

// The same for what is left of an open file.
MUST_USE bool file_read_stream(FILE *file, const char *name, char *text, size_t size,
                               struct error *error);

// Accepts one word of printable ASCII, with any white space around it. `name` is for messages.
MUST_USE bool file_parse_token(char *text, const char *name, char token[TOKEN_MAX],
                               struct error *error);

// Like file_read_text(), but a token that was given in place of a path stays out of the message.
MUST_USE bool file_read_token_text(const char *path, char text[TOKEN_FILE_MAX],
                                   struct error *error);

MUST_USE bool file_read_token(const char *path, char token[TOKEN_MAX], struct error *error);

// Replaces the file with these parts, and gives it mode 0600. After a crash it holds the old bytes
// or the new.
MUST_USE bool file_write(const char *path, const struct iovec *parts, size_t count,
                         struct error *error);
MUST_USE bool file_write_text(const char *path, const char *text, struct error *error);

// Makes sure that the files which have been replaced in this folder stay so after a power cut.
MUST_USE bool file_sync_folder(const char *path, struct error *error);

// Checks that the file does not exist and could be created. Leaves nothing behind.
MUST_USE bool file_can_create(const char *path, struct error *error);

// Makes a folder and its parents, with mode 0700. One that exists is left as it is.
MUST_USE bool file_make_folder(const char *path, struct error *error);
