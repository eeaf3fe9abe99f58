// The folder that holds a pool: its database and its first two tokens. One server at a time.
#pragma once

#include <limits.h>
#include <stdint.h>

#include "db/records.h"

enum role { ROLE_NONE, ROLE_WORKER, ROLE_ADMIN, ROLES };

struct data_folder {
    int lock;
    char database[PATH_MAX];
    uint8_t token_digests[ROLES][TOKEN_DIGEST_SIZE];
};

// Makes what is missing. The lock lasts until the folder is closed or the process ends.
MUST_USE bool data_folder_open(struct data_folder *folder, const char *path, struct error *error);
void data_folder_close(struct data_folder *folder);

// Takes the same time whichever token it is.
enum role data_folder_role(const struct data_folder *folder,
                           const uint8_t digest[TOKEN_DIGEST_SIZE]);

enum { NEW_TOKEN_SIZE = 65 }; // With its NUL.

void token_make(char token[NEW_TOKEN_SIZE]);
void token_digest(const char *token, uint8_t digest[TOKEN_DIGEST_SIZE]);
