// One of a daemon's connections to its node. It adds the login to net/rpc.h, and sends whatever
// goes wrong, from a closed port to a missing field, to one handler with the state that it implies.
#pragma once

#include "server/net/rpc.h"
#include "server/upstream/upstream.h"

// What a node's connections share.
struct node_login {
    char user[256], password[256];
    bool is_read; // The password file has been read, and no call has failed since.
};

struct node_failure {
    enum upstream_state state;
    bool answered; // The node understood the request, and the cause is in the node's words.
    struct error cause;
};

struct node_connection;

// Handles a successful reply, and may make the next call. If it fails it must have made none, and
// the call's name is put before its cause.
typedef bool node_answer(struct node_connection *connection, const struct rpc_reply *reply,
                         struct node_failure *failure);

struct node_connection {
    // Set these three before connection_open().
    struct daemon *node;
    void (*failed)(struct node_connection *connection, const struct node_failure *failure);
    double timeout_seconds;

    const struct upstream_settings *settings;
    struct node_login *login;
    struct rpc_server server;
    struct rpc *rpc;
    node_answer *answer;
};

// Reads the password as a call would.
MUST_USE bool node_login_read(struct node_login *login, const struct upstream_settings *settings,
                              struct error *error);

void connection_open(struct node_connection *connection, const struct upstream *upstream,
                     struct node_login *login);

// As rpc_get(), rpc_post() and rpc_call().
PRINTF_LIKE(3)
void connection_get(struct node_connection *connection, node_answer *answer, const char *format,
                    ...);
void connection_post(struct node_connection *connection, node_answer *answer, const char *path,
                     const void *body, size_t size);
void connection_call(struct node_connection *connection, node_answer *answer, const char *method,
                     cJSON *const *parameters);
#define CONNECTION_CALL(connection, answer, method, ...)                                           \
    connection_call(connection, answer, method, (cJSON *[]){__VA_ARGS__, NULL})

// For a node_answer to return, when its failure implies this state.
#define fail_as(failure, new_state, ...)                                                           \
    ((failure)->state = (new_state), fail(&(failure)->cause, __VA_ARGS__))
