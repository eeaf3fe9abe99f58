// The options of `adit`, and its calls to the server.
#pragma once

#include <limits.h>

#include "common/program.h"
#include "proto/client.h"
#include "proto/names.h"

// Text that the server checks is passed on as it was typed.
struct options {
    char server[SERVER_URL_MAX], token_file[PATH_MAX], data[PATH_MAX - 32];
    struct trust trust;
    bool json, csv, wait, watch;
    unsigned log_format;
    char algo[32], worker[WORKER_NAME_MAX], host[WORKER_NAME_MAX], account[WORKER_NAME_MAX];
    char from[64], to[64], job[64], state[32], kind[256], window[32];
    uint64_t limit; // 0 if it was not given.
    char role[32], chain[32], block[32], address[256], amount[96], reference[256];
    char reason[256], time[64], batch[PATH_MAX], id[32];
    bool overpay, take_over;
    uint64_t keep; // 0 if it was not given.
    char template_hex[2 * TEMPLATE_MAX + 1], start[2 * NONCE_MAX + 1], difficulty[200], stop[32];
    char rule[32], seed[2 * SEED_MAX + 1], root[128];
    uint64_t count, bits;
    double priority;
    uint64_t b1, curves, digits, first_sigma; // Each is 0 if it was not given.
    char save[PATH_MAX];
    bool no_wait;
};

// Makes one request, and takes the body, which may be NULL. The caller deletes the reply.
MUST_USE cJSON *session_call(const struct options *options, const char *method, const char *path,
                             cJSON *body, struct error *error);

// A POST whose answer may have no body. Takes the body, and sets `reply` to NULL if there is none.
MUST_USE bool session_post(const struct options *options, const char *path, cJSON *body,
                           cJSON **reply, struct error *error);

// A GET. On failure, sets `away` if the server was unreachable or answered 5xx.
MUST_USE cJSON *session_try(const struct options *options, const char *path, bool *away,
                            struct error *error);

// A GET that is retried each second, after one warning, for as long as the server is away.
MUST_USE cJSON *session_insist(const struct options *options, const char *path,
                               struct error *error);

// Downloads a route's body into a file, with a time limit of hours.
MUST_USE bool session_download(const struct options *options, const char *path, FILE *file,
                               struct error *error);

// A route with a query string, escaped as it is built.
struct path {
    char text[2048];
};

struct path path_of(const char *route, const char *last_segment);

// For a route such as /v1/jobs/{job}/residues.
struct path path_within(const char *route, const char *segment, const char *rest);

// Does nothing if the value is empty.
void path_add(struct path *path, const char *name, const char *value);

enum { PAGE_ROWS = 10000 }; // The most that the server gives at once.

// Gets a list, following "next" until it has `limit` rows (0 for all) in the array `name`.
MUST_USE cJSON *session_list(const struct options *options, const struct path *path,
                             const char *name, uint64_t limit, struct error *error);

// Does nothing if the text is empty.
void put_if_set(cJSON *object, const char *key, const char *text);

// A field of a reply, made safe for a terminal, or "".
const char *text_of(const cJSON *object, const char *key);
