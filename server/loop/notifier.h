// How one part of the server learns that another has changed something. A module marks the change
// and goes on. At the end of that turn of the loop each subscriber is called once, however many
// changes were marked, and never from inside the module that made them.
#pragma once

#include <uv.h>

enum {
    CHANGED_MINING = 1 << 0,      // The mining job or its revision, or headers are available again.
    CHANGED_POSTED_JOBS = 1 << 1, // A job has been posted, or has ended.
    CHANGED_FACTORS = 1 << 2,     // A factor has been tested for primality.
    CHANGED_ACCESS = 1 << 3,      // A token is revoked, a worker paused, or the settings reloaded.
    CHANGED_TIMELINE = 1 << 4,    // Whether this copy of the database is the one that counts.
    CHANGED_LEDGER = 1 << 5,      // A block or an entry has been stored.
};

struct notifier;

struct notifier *notifier_open(uv_loop_t *loop);

// Changes that are still marked are dropped.
void notifier_close(struct notifier *notifier);

// `changes` is any set of the bits above. Subscribers are called in the order of subscription.
void notifier_subscribe(struct notifier *notifier, unsigned changes, void (*notify)(void *context),
                        void *context);

// Ends every subscription that has this context.
void notifier_unsubscribe(struct notifier *notifier, const void *context);

void notifier_mark(struct notifier *notifier, unsigned changes);
