// Turns what is seen at each look into alerts that begin once and end once. A trouble must last
// before it is an alert, and stay away before that ends, so one that comes and goes is one alert.
#pragma once

#include <sys/queue.h>

#include "proto/alert.h"

struct debounce {
    void *by_subject;
    TAILQ_HEAD(, trouble) all;
    size_t open;

    // An alert has begun, and is to be given its id, or it has ended.
    void (*changed)(void *context, struct alert *alert);
    void *context;
};

void debounce_init(struct debounce *debounce, void (*changed)(void *context, struct alert *alert),
                   void *context);
void debounce_destroy(struct debounce *debounce);

// An alert that an earlier run left open.
void debounce_restore(struct debounce *debounce, const struct alert *alert);

// A look is this for each trouble that it finds, and then debounce_review(). One with no message
// could not be judged: its alert neither begins nor ends.
void debounce_note(struct debounce *debounce, const struct alert *found, int64_t now);

// `kinds` has a bit for each that the look could have found. Alerts of the others stay as they are.
void debounce_review(struct debounce *debounce, unsigned kinds, int64_t delay, int64_t now);
