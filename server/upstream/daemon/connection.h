// One connection to a node's HTTP interface, with one call out at a time. Whatever goes wrong, from
// a closed port to a field that is missing, comes to one handler in plain words.
#pragma once

#include "server/net/fetch.h"
#include "server/upstream/upstream.h"

// What a node's lines share.
struct node_login {
    char user[256], password[256];
    bool tried; // And not refused since, so a password file need not be read again.
    struct trust trust;
};

// An answer of 2xx.
struct rpc_reply {
    const char *text; // A NUL follows it.
    size_t size;
    const cJSON *json; // NULL if it is not JSON.
};

struct node_failure {
    enum upstream_state state;
    bool answered; // The node took the request in, and the cause has its own words.
    struct error cause;
};

struct node_connection;

// It may make the next call. If it fails, it has made none, and the cause goes on from the call's
// name.
typedef bool node_answer(struct node_connection *connection, const struct rpc_reply *reply,
                         struct node_failure *failure);

struct node_connection {
    struct daemon *node;
    void (*failed)(struct node_connection *connection, const struct node_failure *failure);
    double timeout_seconds;

    const struct upstream_settings *settings;
    struct node_login *login;
    struct fetch *fetch;
    node_answer *answer;
    char name[48]; // Of the call, for messages.
};

// Reads the password as a call would.
MUST_USE bool node_login_read(struct node_login *login, const struct upstream_settings *settings,
                              struct error *error);

// Set the line's first part beforehand.
void connection_open(struct node_connection *connection, const struct upstream *upstream,
                     struct node_login *login);
void connection_close(struct node_connection *connection);

// Each abandons a call that is out. A message names the path, but not its query.
PRINTF_LIKE(3)
void connection_get(struct node_connection *connection, node_answer *answer, const char *format,
                    ...);
void connection_post(struct node_connection *connection, node_answer *answer, const char *path,
                     const void *body, size_t size);

// JSON-RPC: the reply's JSON is the result. Takes the parameters.
void connection_call(struct node_connection *connection, node_answer *answer, const char *method,
                     cJSON *const *parameters);
#define CONNECTION_CALL(connection, answer, method, ...)                                           \
    connection_call(connection, answer, method, (cJSON *[]){__VA_ARGS__, NULL})

void connection_abandon(struct node_connection *connection);

static inline bool connection_is_busy(const struct node_connection *connection) {
    return connection->fetch->call.state != CALL_IDLE;
}

// For an answer to return.
#define fail_as(failure, new_state, ...)                                                           \
    ((failure)->state = (new_state), fail(&(failure)->cause, __VA_ARGS__))
