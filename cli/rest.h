// Requests to the server's REST routes. Each waits for its answer.
#pragma once

#include "cli/options.h"

// Makes one request, and takes the body, which may be NULL. The caller deletes the reply.
MUST_USE cJSON *rest_call(const struct cli_options *options, const char *method, const char *path,
                          cJSON *body, struct error *error);

// A POST whose answer may have no body. Takes the body, and sets `reply` to NULL if there is none.
MUST_USE bool rest_post(const struct cli_options *options, const char *path, cJSON *body,
                        cJSON **reply, struct error *error);

MUST_USE bool rest_delete(const struct cli_options *options, const char *path, struct error *error);

// A GET. On failure, sets `away` if the server was unreachable or answered 5xx.
MUST_USE cJSON *rest_try_get(const struct cli_options *options, const char *path, bool *away,
                             struct error *error);

// A GET that is retried each second, after one warning, for as long as the server is away.
MUST_USE cJSON *rest_get_retrying(const struct cli_options *options, const char *path,
                                  struct error *error);

// Downloads a route's body into a file, with a time limit of hours.
MUST_USE bool rest_download(const struct cli_options *options, const char *path, FILE *file,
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
MUST_USE cJSON *rest_list(const struct cli_options *options, const struct path *path,
                          const char *name, uint64_t limit, struct error *error);

// Does nothing if the text is empty.
void put_if_set(cJSON *object, const char *key, const char *text);

// A field of a reply, made safe for a terminal, or "".
const char *text_of(const cJSON *object, const char *key);

// A field of a reply, as json_find() names it, or NAN.
double number_of(const cJSON *object, const char *field);
