#include "server/alerts/webhook_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

enum { BATCH_MAX = 100, NOTICES_MAX = 20000, TIMEOUT_SECONDS = 10, DELAY_SECONDS_MAX = 60 };

#define AGE_MAX (86400 * MICROSECONDS)

struct webhook_queue {
    const struct services *services;
    const struct webhook_settings *settings;
    struct notice *notices; // Oldest first.
    size_t count, capacity;

    struct fetch *fetch; // Of the latest post, or NULL.
    size_t posting;      // How many notices the post that is under way carries.
    double due, delay;   // Of the next try, after a failure.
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

static void append(void *context, const struct notice *notice) {
    struct webhook_queue *queue = context;
    queue->notices = reserve(queue->notices, &queue->capacity, queue->count + 1, sizeof *notice);
    queue->notices[queue->count++] = *notice;
}

struct webhook_queue *webhook_queue_open(const struct services *services,
                                         const struct webhook_settings *settings, struct db *db) {
    struct webhook_queue *queue = allocate(sizeof *queue);
    *queue = (struct webhook_queue){services, settings};
    load_notices(db, append, queue);
    return queue;
}

void webhook_queue_close(struct webhook_queue *queue) {
    if (queue->posting)
        log_warning("the webhook has not answered yet; alerts wait for it until the next start");
    if (queue->fetch)
        fetch_close(queue->fetch);
    free(queue->notices);
    free(queue);
}

void webhook_queue_add(struct webhook_queue *queue, const struct notice *notice) {
    append(queue, notice);
    store_notice(queue->services->writer, notice);
}

static void remove_oldest(struct webhook_queue *queue, size_t count) {
    store_notices_done(queue->services->writer, queue->notices[count - 1].id);
    queue->count -= count;
    memmove(queue->notices, queue->notices + count, queue->count * sizeof *queue->notices);
}

// These statuses blame the body, so sending it again would only hold up the later notices.
static bool is_hopeless(long status) {
    return status == 400 || status == 413 || status == 422;
}

static void on_posted(void *context, const struct call *call) {
    struct webhook_queue *queue = context;
    size_t count = queue->posting;
    queue->posting = 0;
    if (!call_succeeded(call) && !is_hopeless(call->status)) {
        if (queue->delay == 0)
            log_warning("%s; alerts wait for it, and it will be tried again", call->error.message);
        queue->delay = fmin(2 * queue->delay + 1, DELAY_SECONDS_MAX);
        queue->due = clock_steady() + queue->delay;
        return;
    }
    if (!call_succeeded(call))
        log_error("%s, and will not be sent those %zu alerts again", call->error.message, count);
    else if (queue->delay > 0)
        log_info("the webhook takes alerts again");
    queue->delay = 0;
    remove_oldest(queue, count);
}

// Each post has a client of its own, as a reload may have changed the URL.
static void post(struct webhook_queue *queue) {
    if (queue->fetch)
        fetch_close(queue->fetch);
    struct client *client = client_open("the webhook", queue->settings->url, "");
    client_trust(client, &queue->settings->trust);
    client_hide_url(client);
    client_close_after_calls(client);
    queue->fetch = fetch_open(queue->services->loop, client, on_posted, queue);
    queue->posting = MIN(queue->count, BATCH_MAX);
    client_start(client, &queue->fetch->call, "POST", "",
                 notices_encode(queue->notices, queue->posting), TIMEOUT_SECONDS);
}

// A notice's id is about the time at which it was made.
static void drop_stale(struct webhook_queue *queue) {
    size_t count = queue->count > NOTICES_MAX ? queue->count - NOTICES_MAX : 0;
    while (count < queue->count && queue->notices[count].id < clock_now() - AGE_MAX)
        count++;
    if (count == 0)
        return;
    log_warning("%zu alerts have waited too long for the webhook, and will not be sent", count);
    remove_oldest(queue, count);
}

void webhook_queue_tick(struct webhook_queue *queue) {
    if (queue->posting || clock_steady() < queue->due)
        return;
    drop_stale(queue);
    if (queue->count > 0 && *queue->settings->url)
        post(queue);
}

void webhook_queue_retry_now(struct webhook_queue *queue) {
    queue->due = 0;
}

size_t webhook_queue_length(const struct webhook_queue *queue) {
    return queue->count;
}

bool webhook_queue_is_posting(const struct webhook_queue *queue) {
    return queue->posting > 0;
}
