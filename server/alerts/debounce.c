#include "server/alerts/debounce.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

struct trouble {
    struct alert alert; // First, so that it is its own key. It has an id once it is open.
    bool seen, doubted; // In this run of the checks.
    int64_t gone_since;
    TAILQ_ENTRY(trouble) link;
};

static int compare(const void *left, const void *right) {
    const struct alert *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->subject, b->subject);
}

static struct trouble *find_or_add(struct debounce *debounce, const struct alert *alert) {
    struct trouble **found = tfind(alert, &debounce->by_subject, compare);
    if (found)
        return *found;
    struct trouble *trouble = allocate(sizeof *trouble);
    trouble->alert = *alert;
    require(tsearch(trouble, &debounce->by_subject, compare), "out of memory");
    TAILQ_INSERT_TAIL(&debounce->all, trouble, link);
    return trouble;
}

static void forget(struct debounce *debounce, struct trouble *trouble) {
    tdelete(trouble, &debounce->by_subject, compare);
    TAILQ_REMOVE(&debounce->all, trouble, link);
    free(trouble);
}

void debounce_init(struct debounce *debounce, void (*changed)(void *context, struct alert *alert),
                   void *context) {
    *debounce = (struct debounce){.changed = changed, .context = context};
    TAILQ_INIT(&debounce->all);
}

void debounce_destroy(struct debounce *debounce) {
    tdestroy(debounce->by_subject, free);
}

void debounce_restore(struct debounce *debounce, const struct alert *alert) {
    find_or_add(debounce, alert);
    debounce->open++;
}

void debounce_note(struct debounce *debounce, const struct alert *found, int64_t now) {
    struct trouble *trouble = find_or_add(debounce, found);
    trouble->seen = *found->message;
    trouble->doubted = !trouble->seen;
    if (!trouble->alert.began)
        trouble->alert.began = now;
    if (!trouble->alert.id)
        COPY_TEXT(trouble->alert.message, found->message);
}

static void review(struct debounce *debounce, struct trouble *trouble, bool looked_for,
                   int64_t delay, int64_t now) {
    struct alert *alert = &trouble->alert;
    bool seen = trouble->seen;
    if (alert_is_certain(alert))
        delay = 0;
    if (seen || trouble->doubted || !looked_for)
        trouble->gone_since = 0;
    else if (!trouble->gone_since)
        trouble->gone_since = now;
    trouble->seen = trouble->doubted = false;

    // A fault needs no delay: it is already confirmed, and will not pass by itself.
    if (!alert->id && seen && (now - alert->began >= delay || alert->kind == ALERT_WORKER_FAULTY)) {
        debounce->open++;
        debounce->changed(debounce->context, alert);
    } else if (!alert->id && !seen) {
        forget(debounce, trouble);
    } else if (trouble->gone_since && now - trouble->gone_since >= delay) {
        debounce->open--;
        alert->ended = MAX(trouble->gone_since, alert->began);
        debounce->changed(debounce->context, alert);
        forget(debounce, trouble);
    }
}

void debounce_review(struct debounce *debounce, unsigned kinds, int64_t delay, int64_t now) {
    for (struct trouble *trouble = TAILQ_FIRST(&debounce->all), *next; trouble; trouble = next) {
        next = TAILQ_NEXT(trouble, link);
        review(debounce, trouble, kinds >> trouble->alert.kind & 1, delay, now);
    }
}
