#include "server/net/rpc.h"

#include <stdlib.h>

#include "common/memory.h"

struct rpc {
    uv_timer_t timer;
    struct client *client;
    double timeout_seconds;
    void *context;

    struct call call;
    const char *method;
    rpc_answer *answer;
};

struct watch {
    uv_poll_t poll;
    struct rpc *rpc;
    curl_socket_t socket;
};

static void free_data(uv_handle_t *handle) {
    free(handle->data);
}

static const cJSON *result_in(const cJSON *reply, struct error *failure) {
    const cJSON *result = cJSON_GetObjectItemCaseSensitive(reply, "result");
    const cJSON *error = cJSON_GetObjectItemCaseSensitive(reply, "error");
    if (result && (!error || cJSON_IsNull(error)))
        return result;
    const char *words = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(error, "message"));
    error_set(failure, "%s", words ? words : "the answer has no result");
    return NULL;
}

static void drive(struct rpc *rpc, curl_socket_t socket, int events) {
    curl_multi_socket_action(client_multi(rpc->client), socket, events, &(int){0});
    client_collect(rpc->client);
    if (rpc->call.state != CALL_FINISHED)
        return;
    cJSON *reply = rpc->call.reply;
    struct error failure = rpc->call.error;
    const cJSON *result = call_succeeded(&rpc->call) ? result_in(reply, &failure) : NULL;
    error_set(&failure, "%s: %s", rpc->method, failure.message);
    rpc->call.reply = NULL;
    client_end(rpc->client, &rpc->call);
    rpc->answer(rpc->context, result, result ? NULL : &failure);
    cJSON_Delete(reply);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    const struct watch *watch = poll->data;
    drive(watch->rpc, watch->socket,
          (status < 0 ? CURL_CSELECT_ERR : 0) | (events & UV_READABLE ? CURL_CSELECT_IN : 0) |
              (events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(uv_timer_t *timer) {
    drive(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *user, void *known) {
    struct rpc *rpc = user;
    struct watch *watch = known;
    if (what == CURL_POLL_REMOVE) {
        if (watch)
            uv_close((uv_handle_t *)&watch->poll, free_data);
        return 0;
    }
    if (!watch) {
        watch = allocate(sizeof *watch);
        *watch = (struct watch){.poll.data = watch, .rpc = rpc, .socket = socket};
        uv_poll_init(rpc->timer.loop, &watch->poll, socket);
        curl_multi_assign(client_multi(rpc->client), socket, watch);
    }
    uv_poll_start(&watch->poll,
                  (what & CURL_POLL_IN ? UV_READABLE : 0) |
                      (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_poll);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *user) {
    struct rpc *rpc = user;
    if (milliseconds < 0)
        uv_timer_stop(&rpc->timer);
    else // The loop's clock can be a millisecond behind, and libcurl sets no timer twice.
        uv_timer_start(&rpc->timer, on_timer, (uint64_t)milliseconds, 10);
    return 0;
}

struct rpc *rpc_open(uv_loop_t *loop, const char *url, double timeout_seconds, void *context) {
    struct rpc *rpc = allocate(sizeof *rpc);
    *rpc = (struct rpc){
        .timer.data = rpc,
        .client = client_open("a JSON-RPC server", url, ""),
        .timeout_seconds = timeout_seconds,
        .context = context,
    };
    uv_timer_init(loop, &rpc->timer);
    CURLM *multi = client_multi(rpc->client);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, rpc);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, rpc);
    return rpc;
}

void rpc_call(struct rpc *rpc, rpc_answer *answer, const char *method, cJSON *const *parameters) {
    cJSON *request = cJSON_CreateObject();
    cJSON_AddStringToObject(request, "jsonrpc", "2.0");
    cJSON_AddNumberToObject(request, "id", 1);
    cJSON_AddStringToObject(request, "method", method);
    for (cJSON *list = cJSON_AddArrayToObject(request, "params"); *parameters; parameters++)
        cJSON_AddItemToArray(list, *parameters);
    rpc->method = method;
    rpc->answer = answer;
    client_start(rpc->client, &rpc->call, "POST", "", request, rpc->timeout_seconds);
}

void rpc_close(struct rpc *rpc) {
    client_end(rpc->client, &rpc->call);
    client_close(rpc->client);
    uv_close((uv_handle_t *)&rpc->timer, free_data);
}
