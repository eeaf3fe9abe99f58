#include "server/alerts/webhook.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"

#define TIMEOUT_SECONDS 10
#define FAREWELL_SECONDS 1
#define GLANCE_SECONDS 0.1

struct webhook_post {
    uv_async_t finished;
    uv_thread_t thread;
    struct webhook_settings settings;
    cJSON *body;
    _Atomic double give_up; // On the steady clock.
    struct call outcome;
    webhook_done *done;
    void *context;
};

bool setting_webhook_url(const struct setting *setting, const char *text, void *field,
                         struct error *error) {
    CURLU *url = curl_url();
    bool valid = curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
                 (strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0);
    curl_url_cleanup(url);
    return valid ? setting_text(setting, text, field, error)
                 : fail(error, "must be a URL that begins with http:// or https://");
}

static void run(void *argument) {
    struct webhook_post *post = argument;
    struct client *client = client_open("the webhook", post->settings.url, "");
    client_trust(client, &post->settings.trust);
    client_be_discreet(client);
    struct call call = {0};
    client_start(client, &call, "POST", "", post->body, TIMEOUT_SECONDS);
    error_set(&call.error, "the webhook has not answered yet");
    while (call.state == CALL_RUNNING && clock_steady() < post->give_up)
        client_wait(client, -1, GLANCE_SECONDS);
    post->outcome = call;
    client_end(client, &call);
    client_close(client);
    uv_async_send(&post->finished);
}

static void free_post(uv_handle_t *finished) {
    free(finished->data);
}

static void finish(uv_async_t *finished) {
    struct webhook_post *post = finished->data;
    uv_thread_join(&post->thread);
    uv_close((uv_handle_t *)finished, free_post);
    post->done(post->context, post->outcome.status,
               call_succeeded(&post->outcome) ? NULL : &post->outcome.error);
}

struct webhook_post *webhook_post(uv_loop_t *loop, const struct webhook_settings *settings,
                                  cJSON *body, webhook_done *done, void *context) {
    struct webhook_post *post = allocate(sizeof *post);
    *post = (struct webhook_post){.finished.data = post,
                                  .settings = *settings,
                                  .body = body,
                                  .give_up = INFINITY,
                                  .done = done,
                                  .context = context};
    uv_async_init(loop, &post->finished, finish);
    require(uv_thread_create(&post->thread, run, post) == 0, "cannot start a thread");
    return post;
}

void webhook_end(struct webhook_post *post) {
    post->give_up = clock_steady() + FAREWELL_SECONDS;
    finish(&post->finished);
}
