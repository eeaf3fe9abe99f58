// adit-echo: the baseline of the coordinator's speed. It has the same libraries, driven the same
// way, and calls every claim accepted: nothing is checked, hashed or stored.
#include <cjson/cJSON.h>
#include <microhttpd.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "common/log.h"
#include "common/memory.h"
#include "common/program.h"
#include "server/net/listen_socket.h"

enum { TICK_MILLISECONDS = 100, IDLE_SECONDS = 75, BODY_MAX = 256 * 1024 };

struct echo {
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
    uv_signal_t signal;
};

struct body {
    char *bytes;
    size_t size, capacity;
};

static enum MHD_Result answer(struct MHD_Connection *connection, const struct body *body) {
    cJSON *claims = cJSON_ParseWithLength(body->bytes, body->size), *json = cJSON_CreateObject();
    cJSON *results = cJSON_AddArrayToObject(json, "results"), *offset;
    cJSON_ArrayForEach (offset, cJSON_GetObjectItemCaseSensitive(claims, "offsets")) {
        cJSON *result = cJSON_CreateObject();
        cJSON_AddStringToObject(result, "status", "accepted");
        cJSON_AddItemToArray(results, result);
    }
    char *text = cJSON_PrintUnformatted(json);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(text), text, MHD_RESPMEM_MUST_FREE);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
    enum MHD_Result queued =
        MHD_queue_response(connection, claims ? MHD_HTTP_OK : MHD_HTTP_BAD_REQUEST, response);
    MHD_destroy_response(response);
    cJSON_Delete(json);
    cJSON_Delete(claims);
    return queued;
}

// MHD calls this for the headers, for each piece of the body, and at its end.
static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *piece, size_t *size, void **state) {
    struct body *body = *state;
    if (!body) {
        *state = allocate(sizeof *body);
        return MHD_YES;
    }
    if (*size == 0)
        return answer(connection, body);
    body->bytes = reserve(body->bytes, &body->capacity, body->size + *size, 1);
    memcpy(body->bytes + body->size, piece, *size);
    body->size += *size;
    *size = 0;
    return body->size <= BODY_MAX ? MHD_YES : MHD_NO;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **state,
                         enum MHD_RequestTerminationCode code) {
    struct body *body = *state;
    if (body)
        free(body->bytes);
    free(body);
}

static void run(struct echo *echo) {
    MHD_UNSIGNED_LONG_LONG timeout;
    do
        MHD_run(echo->daemon);
    while (MHD_get_timeout(echo->daemon, &timeout) == MHD_YES && timeout == 0);
}

// At its connection limit MHD stops watching for events until it is run again, so a timer runs it
// too.
static void on_timer(uv_timer_t *timer) {
    run(timer->data);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    run(poll->data);
}

static void on_signal(uv_signal_t *signal, int number) {
    struct echo *echo = signal->data;
    uv_close((uv_handle_t *)&echo->poll, NULL);
    uv_close((uv_handle_t *)&echo->timer, NULL);
    uv_close((uv_handle_t *)&echo->signal, NULL);
}

static bool serve(const struct invocation *invocation, struct error *error) {
    struct listen_socket listening;
    if (!listen_socket_open(&listening, invocation->options, error))
        return false;
    struct echo echo = {.poll.data = &echo, .timer.data = &echo, .signal.data = &echo};
    // clang-format off
    echo.daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, NULL,
        MHD_OPTION_LISTEN_SOCKET, listening.socket,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, NULL,
        MHD_OPTION_CONNECTION_LIMIT, connection_limit(),
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_END);
    // clang-format on
    if (!echo.daemon)
        return fail(error, "cannot start libmicrohttpd");
    uv_loop_t *loop = uv_default_loop();
    uv_poll_init(loop, &echo.poll,
                 MHD_get_daemon_info(echo.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    uv_poll_start(&echo.poll, UV_READABLE, on_poll);
    uv_timer_init(loop, &echo.timer);
    uv_timer_start(&echo.timer, on_timer, 0, TICK_MILLISECONDS);
    uv_signal_init(loop, &echo.signal);
    uv_signal_start(&echo.signal, on_signal, SIGTERM);
    log_info("listening on http://%s", address_text(&listening.bound).text);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    MHD_stop_daemon(echo.daemon);
    return true;
}

int main(int argc, char **argv) {
    static const struct command commands[] = {{"", NULL, serve, NULL}, {0}};
    static const struct setting settings[] = {
        {"listen", "HOST:PORT", 0, sizeof(struct address), setting_address, "127.0.0.1:0",
         .help = "where to serve HTTP"},
        {0},
    };
    static const struct program program = {
        .name = "adit-echo",
        .section = "server",
        .help = "Parses claims and calls each one accepted, as a baseline for adit-load.",
        .commands = commands,
        .settings = settings,
    };
    return program_run(&program, &(struct address){0}, argv);
}
