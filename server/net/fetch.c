#include "server/net/fetch.h"

#include <stdlib.h>

#include "common/memory.h"

struct socket_watcher {
    uv_poll_t poll;
    struct fetch *fetch;
    curl_socket_t socket;
};

static void free_data(uv_handle_t *handle) {
    free(handle->data);
}

// The outcome is moved aside first, as the handler may start the next call.
static void drive(struct fetch *fetch, curl_socket_t socket, int events) {
    curl_multi_socket_action(client_multi(fetch->client), socket, events, &(int){0});
    client_collect(fetch->client);
    if (fetch->call.state != CALL_FINISHED)
        return;
    struct call finished = fetch->call;
    fetch->call = (struct call){0};
    fetch->finished(fetch->context, &finished);
    client_end(fetch->client, &finished);
}

// A socket error is passed on as readiness. Told of an error, libcurl just gives up. If it meets
// the error itself, it names the cause, and retries if a kept connection has been closed.
static void on_poll(uv_poll_t *poll, int status, int events) {
    const struct socket_watcher *watcher = poll->data;
    drive(watcher->fetch, watcher->socket,
          (status < 0 || events & UV_READABLE ? CURL_CSELECT_IN : 0) |
              (status < 0 || events & UV_WRITABLE ? CURL_CSELECT_OUT : 0));
}

static void on_timer(uv_timer_t *timer) {
    drive(timer->data, CURL_SOCKET_TIMEOUT, 0);
}

static int watch_socket(CURL *easy, curl_socket_t socket, int what, void *user, void *known) {
    struct fetch *fetch = user;
    struct socket_watcher *watcher = known;
    if (what == CURL_POLL_REMOVE) {
        if (watcher)
            uv_close((uv_handle_t *)&watcher->poll, free_data);
        return 0;
    }
    if (!watcher) {
        watcher = allocate(sizeof *watcher);
        *watcher = (struct socket_watcher){.poll.data = watcher, .fetch = fetch, .socket = socket};
        uv_poll_init(fetch->timer.loop, &watcher->poll, socket);
        curl_multi_assign(client_multi(fetch->client), socket, watcher);
    }
    uv_poll_start(&watcher->poll,
                  (what & CURL_POLL_IN ? UV_READABLE : 0) |
                      (what & CURL_POLL_OUT ? UV_WRITABLE : 0),
                  on_poll);
    return 0;
}

static int set_timer(CURLM *multi, long milliseconds, void *user) {
    struct fetch *fetch = user;
    if (milliseconds < 0)
        uv_timer_stop(&fetch->timer);
    else // The loop's clock can be a millisecond behind, and libcurl sets no timer twice.
        uv_timer_start(&fetch->timer, on_timer, (uint64_t)milliseconds, 10);
    return 0;
}

struct fetch *fetch_open(uv_loop_t *loop, struct client *client, fetch_handler *finished,
                         void *context) {
    struct fetch *fetch = allocate(sizeof *fetch);
    *fetch = (struct fetch){
        .client = client, .timer.data = fetch, .finished = finished, .context = context};
    uv_timer_init(loop, &fetch->timer);
    CURLM *multi = client_multi(client);
    curl_multi_setopt(multi, CURLMOPT_SOCKETFUNCTION, watch_socket);
    curl_multi_setopt(multi, CURLMOPT_SOCKETDATA, fetch);
    curl_multi_setopt(multi, CURLMOPT_TIMERFUNCTION, set_timer);
    curl_multi_setopt(multi, CURLMOPT_TIMERDATA, fetch);
    return fetch;
}

void fetch_close(struct fetch *fetch) {
    client_end(fetch->client, &fetch->call);
    client_close(fetch->client);
    uv_close((uv_handle_t *)&fetch->timer, free_data);
}
