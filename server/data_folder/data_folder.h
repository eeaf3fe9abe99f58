// The folder that holds a pool: its database and its first two tokens. One server at a time.
#pragma once

#include <limits.h>
#include <stdint.h>

#include "db/records.h"

struct data_folder {
    int lock;
    char path[PATH_MAX - 32], database[PATH_MAX];
    uint8_t admin_digest[TOKEN_DIGEST_SIZE], worker_digest[TOKEN_DIGEST_SIZE];
};

void data_folder_database(const char *path, char database[PATH_MAX]);

// Checks that the token files, where they exist, can be read. Changes nothing.
MUST_USE bool data_folder_check(const char *path, struct error *error);

// Makes what is missing. The lock lasts until the folder is closed or the process ends.
MUST_USE bool data_folder_open(struct data_folder *folder, const char *path, struct error *error);
void data_folder_close(struct data_folder *folder);

// The space that is left for the server in the folder, or NAN if the system does not say.
double data_folder_free_bytes(const struct data_folder *folder);

// Reads the token files, and makes those that are missing. After a failure nothing has changed.
MUST_USE bool data_folder_read_tokens(struct data_folder *folder, struct error *error);

// The role of one of the folder's two tokens, or ROLE_NONE. Runs in constant time.
enum role data_folder_role(const struct data_folder *folder,
                           const uint8_t digest[TOKEN_DIGEST_SIZE]);

enum { NEW_TOKEN_SIZE = 65 }; // With its NUL.

void token_make(char token[NEW_TOKEN_SIZE]);
void token_digest(const char *token, uint8_t digest[TOKEN_DIGEST_SIZE]);
