// The notices that the webhook is owed. They go in order, and are tried until it takes them.
#pragma once

#include "db/alerts.h"
#include "server/alerts/webhook.h"

// Zero it, and set the first three. They must outlive it, and the settings may change.
struct outbox {
    uv_loop_t *loop;
    struct writer *writer;
    const struct webhook_settings *settings;

    struct notice *notices; // Oldest first.
    size_t count, capacity;
    struct webhook_post *post;
    size_t posted;     // How many of them that carries.
    double due, delay; // Of the next try, after a failure.
};

void outbox_close(struct outbox *outbox);

// One that is stored already, and one that is new.
void outbox_restore(struct outbox *outbox, const struct notice *notice);
void outbox_add(struct outbox *outbox, const struct notice *notice);

// Sends what is due, and drops what has waited too long.
void outbox_tick(struct outbox *outbox);

// Tries again now, as the settings may have been mended.
void outbox_hurry(struct outbox *outbox);
