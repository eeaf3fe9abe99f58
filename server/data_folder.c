#include "server/data_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <gnutls/crypto.h>
#include <string.h>
#include <sys/file.h>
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

static bool open_token(const char *folder, const char *name, uint8_t digest[TOKEN_DIGEST_SIZE],
                       struct error *error) {
    char path[PATH_MAX], token[TOKEN_MAX];
    snprintf(path, sizeof path, "%s/%s.token", folder, name);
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

static bool take_folder(struct data_folder *folder, const char *path, struct error *error) {
    if (flock(folder->lock, LOCK_EX | LOCK_NB) != 0)
        return fail(error, "the data folder %s is locked: %s", path,
                    errno == EWOULDBLOCK ? "another adit-server is using it" : strerror(errno));
    if (access(path, W_OK) != 0)
        return fail(error, "cannot write in the data folder %s: %s", path, strerror(errno));
    return open_token(path, "admin", folder->token_digests[ROLE_ADMIN], error) &&
           open_token(path, "worker", folder->token_digests[ROLE_WORKER], error) &&
           (fsync(folder->lock) == 0 || fail(error, "cannot sync %s: %s", path, strerror(errno)));
}

bool data_folder_open(struct data_folder *folder, const char *path, struct error *error) {
    if (!file_make_folder(path, error))
        return false;
    *folder = (struct data_folder){.lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (folder->lock < 0)
        return fail(error, "cannot open the data folder %s: %s", path, strerror(errno));
    snprintf(folder->database, sizeof folder->database, "%s/adit.db", path);
    if (take_folder(folder, path, error))
        return true;
    data_folder_close(folder);
    return false;
}

void data_folder_close(struct data_folder *folder) {
    close(folder->lock);
}

enum role data_folder_role(const struct data_folder *folder,
                           const uint8_t digest[TOKEN_DIGEST_SIZE]) {
    enum role found = ROLE_NONE;
    for (enum role role = ROLE_WORKER; role < ROLES; role++)
        if (gnutls_memcmp(digest, folder->token_digests[role], TOKEN_DIGEST_SIZE) == 0)
            found = role;
    return found;
}
