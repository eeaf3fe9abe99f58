// The client of a node's HTTP interface: JSON-RPC, or plain GET and POST. It runs on the event
// loop, and has one call out at a time.
#pragma once

#include <uv.h>

#include "proto/client.h"

struct rpc;

struct rpc_server {
    const char *url, *agent;
    struct trust trust;
    double timeout_seconds;
    const char *user, *password; // Read at each call. NULL or "" for no login.
    bool is_version_2;           // Of JSON-RPC.
    bool closes_connections;     // After each call.
};

// Exactly one of `result` and `failure` is set, except that a plain call's result is NULL if its
// body is not JSON. A JSON null is a result. The callback may make the next call.
typedef void rpc_answer(void *context, const cJSON *result, const struct error *failure);

// The whole reply, for an rpc_answer that needs more than the result.
struct rpc_reply {
    const char *text; // A NUL follows it.
    size_t size;
    const cJSON *json; // The result, or after a failure the whole body. NULL if it is not JSON.
    long status;       // 0 if the node could not be reached.
    char name[48];     // The method, or the path without its query.
};

// The server must outlive the client.
struct rpc *rpc_open(uv_loop_t *loop, const struct rpc_server *server, void *context);

// A call that is out gets no answer.
void rpc_close(struct rpc *rpc);

// rpc_call(), rpc_get() and rpc_post() abandon a call that is out. The parameters end with NULL,
// and are freed.
void rpc_call(struct rpc *rpc, rpc_answer *answer, const char *method, cJSON *const *parameters);
#define RPC_CALL(rpc, answer, method, ...)                                                         \
    rpc_call(rpc, answer, method, (cJSON *[]){__VA_ARGS__, NULL})
void rpc_get(struct rpc *rpc, rpc_answer *answer, const char *path);
void rpc_post(struct rpc *rpc, rpc_answer *answer, const char *path, const void *body, size_t size);

// Call this just after rpc_get() or rpc_post(), to read only the first `size` bytes of the reply.
void rpc_cut_short(struct rpc *rpc, size_t size);

void rpc_abandon(struct rpc *rpc);
bool rpc_is_busy(const struct rpc *rpc);

// Valid until the rpc_answer returns.
const struct rpc_reply *rpc_last_reply(const struct rpc *rpc);
