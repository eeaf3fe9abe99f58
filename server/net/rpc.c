#include "server/net/rpc.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "server/net/fetch.h"

struct rpc {
    const struct rpc_server *server;
    struct fetch *fetch;
    void *context;

    rpc_answer *answer;
    struct rpc_reply reply;
};

// JSON-RPC has the reason in an error object, siad in "message", and minerd as bare text.
static const char *reason_in(const struct rpc_reply *reply) {
    const char *reason = cJSON_GetStringValue(json_find(reply->json, "error.message"));
    reason = reason ? reason : cJSON_GetStringValue(json_find(reply->json, "message"));
    bool bare = !reply->json && *reply->text && *reply->text != '<';
    return reason ? reason : bare ? reply->text : "it gave no reason";
}

// Leaves the result in reply->json.
static bool find_result(struct rpc_reply *reply, struct error *error) {
    const char *reason = reason_in(reply);
    int length = (int)strcspn(reason, "\r\n");
    if (reply->status / 100 != 2)
        return fail(error, "the node answered %ld: %.*s", reply->status, length, reason);
    if (*reply->name == '/')
        return true;
    const cJSON *refusal = json_find(reply->json, "error");
    if (refusal && !cJSON_IsNull(refusal))
        return fail(error, "%.*s", length, reason);
    const cJSON *result = cJSON_GetObjectItemCaseSensitive(reply->json, "result");
    if (!result)
        return fail(error, "the answer has no result");
    reply->json = result;
    return true;
}

// A node is trusted with looser JSON than a worker is: its transactions nest deeply.
static void on_finished(void *context, const struct call *call) {
    struct rpc *rpc = context;
    struct rpc_reply *reply = &rpc->reply;
    if (!(reply->status = call->status)) {
        rpc->answer(rpc->context, NULL, &call->error);
        return;
    }
    cJSON *json = cJSON_ParseWithLengthOpts(call->body, call->body_size + 1, NULL, true);
    reply->text = call->body;
    reply->size = call->body_size;
    reply->json = json;
    struct error failure;
    if (find_result(reply, &failure)) {
        rpc->answer(rpc->context, reply->json, NULL);
    } else {
        error_set(&failure, "%s: %s", reply->name, failure.message);
        rpc->answer(rpc->context, NULL, &failure);
    }
    cJSON_Delete(json);
}

struct rpc *rpc_open(uv_loop_t *loop, const struct rpc_server *server, void *context) {
    struct client *client = client_open("a node", server->url, "");
    client_keep_raw_answers(client, server->agent);
    client_trust(client, &server->trust);
    if (server->closes_connections)
        client_close_after_calls(client);
    if (server->password)
        client_log_in(client, server->user, server->password);
    struct rpc *rpc = allocate(sizeof *rpc);
    *rpc = (struct rpc){server, fetch_open(loop, client, on_finished, rpc), context};
    return rpc;
}

void rpc_close(struct rpc *rpc) {
    fetch_close(rpc->fetch);
    free(rpc);
}

static void start(struct rpc *rpc, rpc_answer *answer, const char *verb, const char *path,
                  cJSON *body) {
    rpc->answer = answer;
    snprintf(rpc->reply.name, sizeof rpc->reply.name, "%.*s", (int)strcspn(path, "?"), path);
    client_start(rpc->fetch->client, &rpc->fetch->call, verb, path, body,
                 rpc->server->timeout_seconds);
}

void rpc_call(struct rpc *rpc, rpc_answer *answer, const char *method, cJSON *const *parameters) {
    cJSON *request = cJSON_CreateObject();
    cJSON_AddNumberToObject(request, "id", 1);
    cJSON_AddStringToObject(request, "method", method);
    for (cJSON *list = cJSON_AddArrayToObject(request, "params"); *parameters; parameters++)
        cJSON_AddItemToArray(list, *parameters);
    if (rpc->server->is_version_2)
        cJSON_AddStringToObject(request, "jsonrpc", "2.0");
    start(rpc, answer, "POST", "", request);
    COPY_TEXT(rpc->reply.name, method);
}

void rpc_get(struct rpc *rpc, rpc_answer *answer, const char *path) {
    start(rpc, answer, "GET", path, NULL);
}

void rpc_post(struct rpc *rpc, rpc_answer *answer, const char *path, const void *body,
              size_t size) {
    start(rpc, answer, "POST", path, NULL);
    client_set_body(&rpc->fetch->call, body, size);
}

void rpc_cut_short(struct rpc *rpc, size_t size) {
    client_limit_answer(&rpc->fetch->call, size);
}

void rpc_abandon(struct rpc *rpc) {
    client_end(rpc->fetch->client, &rpc->fetch->call);
}

bool rpc_is_busy(const struct rpc *rpc) {
    return rpc->fetch->call.state != CALL_IDLE;
}

const struct rpc_reply *rpc_last_reply(const struct rpc *rpc) {
    return &rpc->reply;
}
