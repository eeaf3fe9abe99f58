#include "server/data_folder/data_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/crypto.h>
#include <math.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "common/text.h"

void token_make(char token[NEW_TOKEN_SIZE]) {
    uint8_t random[NEW_TOKEN_SIZE / 2];
    random_fill(random, sizeof random);
    hex_encode(random, sizeof random, token);
}

void token_digest(const char *token, uint8_t digest[TOKEN_DIGEST_SIZE]) {
    require(gnutls_hash_fast(GNUTLS_DIG_SHA256, token, strlen(token), digest) == 0,
            "GnuTLS cannot hash a token");
}

static void token_path(const char *folder, const char *name, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s.token", folder, name);
}

static bool open_token(const char *folder, const char *name, uint8_t digest[TOKEN_DIGEST_SIZE],
                       struct error *error) {
    char path[PATH_MAX], token[TOKEN_MAX];
    token_path(folder, name, path);
    if (access(path, F_OK) != 0) {
        char line[NEW_TOKEN_SIZE + 1] = "";
        token_make(line);
        line[NEW_TOKEN_SIZE - 1] = '\n';
        if (!file_write_text(path, line, error))
            return false;
        log_info("wrote a new %s token to %s", name, path);
    }
    if (!file_read_token(path, token, error))
        return false;
    token_digest(token, digest);
    return true;
}

bool data_folder_read_tokens(struct data_folder *folder, struct error *error) {
    struct data_folder fresh = *folder;
    if (!open_token(folder->path, "admin", fresh.admin_digest, error) ||
        !open_token(folder->path, "worker", fresh.worker_digest, error))
        return false;
    if (fsync(folder->lock) != 0)
        return fail(error, "cannot sync %s: %s", folder->path, strerror(errno));
    memcpy(folder->admin_digest, fresh.admin_digest, TOKEN_DIGEST_SIZE);
    memcpy(folder->worker_digest, fresh.worker_digest, TOKEN_DIGEST_SIZE);
    return true;
}

static bool take_folder(struct data_folder *folder, const char *path, struct error *error) {
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0)
        return fail(error, "the data folder %s is locked: %s", path,
                    errno == EWOULDBLOCK ? "another adit-server is using it" : strerror(errno));
    if (access(path, W_OK) != 0)
        return fail(error, "cannot write in the data folder %s: %s", path, strerror(errno));
    return data_folder_read_tokens(folder, error);
}

void data_folder_database(const char *path, char database[PATH_MAX]) {
    snprintf(database, PATH_MAX, "%s/adit.db", path);
}

bool data_folder_check(const char *path, struct error *error) {
    for (const char *const *name = (const char *[]){"admin", "worker", NULL}; *name; name++) {
        char file[PATH_MAX], token[TOKEN_MAX];
        token_path(path, *name, file);
        bool missing = access(file, F_OK) != 0 && errno == ENOENT;
        if (!missing && !file_read_token(file, token, error))
            return false;
    }
    return true;
}

bool data_folder_open(struct data_folder *folder, const char *path, struct error *error) {
    if (!file_make_folder(path, error))
        return false;
    *folder = (struct data_folder){.lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (folder->lock < 0)
        return fail(error, "cannot open the data folder %s: %s", path, strerror(errno));
    COPY_TEXT(folder->path, path);
    data_folder_database(path, folder->database);
    if (take_folder(folder, path, error))
        return true;
    data_folder_close(folder);
    return false;
}

void data_folder_close(struct data_folder *folder) {
    close(folder->lock);
}

double data_folder_free_bytes(const struct data_folder *folder) {
    struct statvfs disk;
    return fstatvfs(folder->lock, &disk) == 0 ? (double)disk.f_bavail * (double)disk.f_frsize : NAN;
}

enum role data_folder_role(const struct data_folder *folder,
                           const uint8_t digest[TOKEN_DIGEST_SIZE]) {
    bool admin = gnutls_memcmp(digest, folder->admin_digest, TOKEN_DIGEST_SIZE) == 0;
    bool worker = gnutls_memcmp(digest, folder->worker_digest, TOKEN_DIGEST_SIZE) == 0;
    return admin ? ROLE_ADMIN : worker ? ROLE_WORKER : ROLE_NONE;
}
