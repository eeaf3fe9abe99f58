// A client of a node's JSON-RPC over HTTP, on the event loop. It has one call out at a time.
#pragma once

#include <uv.h>

#include "proto/client.h"

struct rpc;

// With a failure there is no result. A null is a result, of the type cJSON_NULL. It may call again.
typedef void rpc_answer(void *context, const cJSON *result, const struct error *failure);

struct rpc_server {
    const char *url;
    struct trust trust;
    double timeout_seconds;
};

// The server must outlive it.
struct rpc *rpc_open(uv_loop_t *loop, const struct rpc_server *server, void *context);

// Takes the parameters, which end with NULL. The method's name is not copied.
void rpc_call(struct rpc *rpc, rpc_answer *answer, const char *method, cJSON *const *parameters);
#define RPC_CALL(rpc, answer, method, ...)                                                         \
    rpc_call(rpc, answer, method, (cJSON *[]){__VA_ARGS__, NULL})

// A call that is out gets no answer.
void rpc_close(struct rpc *rpc);

// For those who carry the messages themselves: a request of version 1, and a reply's result.
cJSON *rpc_request(const char *method, cJSON *const *parameters);
const cJSON *rpc_result(const cJSON *reply, struct error *failure);
