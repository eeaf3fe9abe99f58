#include "server/alerts/webhook_queue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

enum { BATCH_MAX = 100, NOTICES_MAX = 20000, DELAY_SECONDS_MAX = 60 };

#define SHELF_LIFE (86400 * MICROSECONDS)

void outbox_restore(struct outbox *outbox, const struct notice *notice) {
    outbox->notices =
        reserve(outbox->notices, &outbox->capacity, outbox->count + 1, sizeof *notice);
    outbox->notices[outbox->count++] = *notice;
}

void outbox_add(struct outbox *outbox, const struct notice *notice) {
    outbox_restore(outbox, notice);
    store_notice(outbox->writer, notice);
}

static void remove_oldest(struct outbox *outbox, size_t count) {
    store_notices_done(outbox->writer, outbox->notices[count - 1].id);
    outbox->count -= count;
    memmove(outbox->notices, outbox->notices + count, outbox->count * sizeof *outbox->notices);
}

// These say that the body is at fault, so it would only hold up those behind it.
static bool is_hopeless(long status) {
    return status == 400 || status == 413 || status == 422;
}

static void on_posted(void *context, long status, const struct error *failure) {
    struct outbox *outbox = context;
    outbox->post = NULL;
    if (failure && !is_hopeless(status)) {
        if (outbox->delay == 0)
            log_warning("%s; alerts wait for it, and it will be tried again", failure->message);
        outbox->delay = fmin(2 * outbox->delay + 1, DELAY_SECONDS_MAX);
        outbox->due = clock_steady() + outbox->delay;
        return;
    }
    if (failure)
        log_error("%s, and will not be sent those %zu alerts again", failure->message,
                  outbox->posted);
    else if (outbox->delay > 0)
        log_info("the webhook takes alerts again");
    outbox->delay = 0;
    remove_oldest(outbox, outbox->posted);
}

// A notice's id is about the time at which it was made.
static void drop_stale(struct outbox *outbox) {
    size_t count = outbox->count > NOTICES_MAX ? outbox->count - NOTICES_MAX : 0;
    while (count < outbox->count && outbox->notices[count].id < clock_now() - SHELF_LIFE)
        count++;
    if (count == 0)
        return;
    log_warning("%zu alerts have waited too long for the webhook, and will not be sent", count);
    remove_oldest(outbox, count);
}

void outbox_tick(struct outbox *outbox) {
    if (outbox->post || clock_steady() < outbox->due)
        return;
    drop_stale(outbox);
    if (outbox->count == 0 || !*outbox->settings->url)
        return;
    outbox->posted = MIN(outbox->count, BATCH_MAX);
    outbox->post = webhook_post(outbox->loop, outbox->settings,
                                notices_encode(outbox->notices, outbox->posted), on_posted, outbox);
}

void outbox_hurry(struct outbox *outbox) {
    outbox->due = 0;
}

void outbox_close(struct outbox *outbox) {
    if (outbox->post)
        webhook_end(outbox->post);
    free(outbox->notices);
}
