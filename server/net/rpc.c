#include "server/net/rpc.h"

#include <stdlib.h>

#include "common/memory.h"
#include "server/net/fetch.h"

struct rpc {
    struct fetch *fetch;
    double timeout_seconds;
    void *context;

    const char *method;
    rpc_answer *answer;
};

const cJSON *rpc_result(const cJSON *reply, struct error *failure) {
    const cJSON *result = cJSON_GetObjectItemCaseSensitive(reply, "result");
    const cJSON *error = cJSON_GetObjectItemCaseSensitive(reply, "error");
    if (result && (!error || cJSON_IsNull(error)))
        return result;
    const char *words = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(error, "message"));
    error_set(failure, "%s", words ? words : "the answer has no result");
    return NULL;
}

static void on_finished(void *context, const struct call *call) {
    const struct rpc *rpc = context;
    struct error failure = call->error;
    const cJSON *result = call_succeeded(call) ? rpc_result(call->reply, &failure) : NULL;
    error_set(&failure, "%s: %s", rpc->method, failure.message);
    rpc->answer(rpc->context, result, result ? NULL : &failure);
}

struct rpc *rpc_open(uv_loop_t *loop, const struct rpc_server *server, void *context) {
    struct client *client = client_open("a JSON-RPC server", server->url, "");
    client_trust(client, &server->trust);
    struct rpc *rpc = allocate(sizeof *rpc);
    *rpc = (struct rpc){
        .fetch = fetch_open(loop, client, on_finished, rpc),
        .timeout_seconds = server->timeout_seconds,
        .context = context,
    };
    return rpc;
}

cJSON *rpc_request(const char *method, cJSON *const *parameters) {
    cJSON *request = cJSON_CreateObject();
    cJSON_AddNumberToObject(request, "id", 1);
    cJSON_AddStringToObject(request, "method", method);
    for (cJSON *list = cJSON_AddArrayToObject(request, "params"); *parameters; parameters++)
        cJSON_AddItemToArray(list, *parameters);
    return request;
}

void rpc_call(struct rpc *rpc, rpc_answer *answer, const char *method, cJSON *const *parameters) {
    cJSON *request = rpc_request(method, parameters);
    cJSON_AddStringToObject(request, "jsonrpc", "2.0");
    rpc->method = method;
    rpc->answer = answer;
    client_start(rpc->fetch->client, &rpc->fetch->call, "POST", "", request, rpc->timeout_seconds);
}

void rpc_close(struct rpc *rpc) {
    fetch_close(rpc->fetch);
    free(rpc);
}
