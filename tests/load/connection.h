// Just enough HTTP to post to Adit over one kept connection. libcurl would take more of the
// processor than the server that is being measured.
#pragma once

#include "server/net/address.h"

enum { ANSWER_SECONDS_MAX = 60 };

struct connection {
    int socket; // Blocking: a request is sent only when the one before it has been answered.
    char *received;
    size_t size, capacity;
};

// Its text lasts until the connection is next read.
struct answer {
    int status; // 0 while there is more to come.
    const char *head, *body;
    size_t body_size;
};

MUST_USE bool connection_open(struct connection *connection, const struct address *address,
                              struct error *error);

// The connection may also be zeroed, or have failed to open.
void connection_close(struct connection *connection);

MUST_USE bool connection_post(const struct connection *connection, const char *path,
                              const char *token, const char *body, struct error *error);

// Reads once, waiting if nothing has come.
MUST_USE bool connection_read(struct connection *connection, struct answer *answer,
                              struct error *error);
