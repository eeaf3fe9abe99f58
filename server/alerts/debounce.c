#include "server/alerts/debounce.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

struct trouble {
    struct alert alert; // First, so that it is its own key. It has an id once it is open.
    bool seen, doubted; // In this look.
    int64_t gone_since;
    TAILQ_ENTRY(trouble) link;
};

static int compare(const void *left, const void *right) {
    const struct alert *a = left, *b = right;
    return a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->subject, b->subject);
}

static struct trouble *find_or_add(struct troubles *troubles, const struct alert *alert) {
    struct trouble **found = tfind(alert, &troubles->by_subject, compare);
    if (found)
        return *found;
    struct trouble *trouble = allocate(sizeof *trouble);
    trouble->alert = *alert;
    require(tsearch(trouble, &troubles->by_subject, compare), "out of memory");
    TAILQ_INSERT_TAIL(&troubles->all, trouble, link);
    return trouble;
}

static void forget(struct troubles *troubles, struct trouble *trouble) {
    tdelete(trouble, &troubles->by_subject, compare);
    TAILQ_REMOVE(&troubles->all, trouble, link);
    free(trouble);
}

void troubles_init(struct troubles *troubles, void (*changed)(void *context, struct alert *alert),
                   void *context) {
    *troubles = (struct troubles){.changed = changed, .context = context};
    TAILQ_INIT(&troubles->all);
}

void troubles_destroy(struct troubles *troubles) {
    tdestroy(troubles->by_subject, free);
}

void troubles_restore(struct troubles *troubles, const struct alert *alert) {
    find_or_add(troubles, alert);
    troubles->open++;
}

void troubles_note(struct troubles *troubles, const struct alert *found, int64_t now) {
    struct trouble *trouble = find_or_add(troubles, found);
    trouble->seen = *found->message;
    trouble->doubted = !trouble->seen;
    if (!trouble->alert.began)
        trouble->alert.began = now;
    if (!trouble->alert.id)
        COPY_TEXT(trouble->alert.message, found->message);
}

static void review(struct troubles *troubles, struct trouble *trouble, bool looked_for,
                   int64_t patience, int64_t now) {
    struct alert *alert = &trouble->alert;
    bool seen = trouble->seen;
    if (alert_is_certain(alert))
        patience = 0;
    if (seen || trouble->doubted || !looked_for)
        trouble->gone_since = 0;
    else if (!trouble->gone_since)
        trouble->gone_since = now;
    trouble->seen = trouble->doubted = false;

    // A fault is a verdict already, and will not pass by itself.
    if (!alert->id && seen &&
        (now - alert->began >= patience || alert->kind == ALERT_WORKER_FAULTY)) {
        troubles->open++;
        troubles->changed(troubles->context, alert);
    } else if (!alert->id && !seen) {
        forget(troubles, trouble);
    } else if (trouble->gone_since && now - trouble->gone_since >= patience) {
        troubles->open--;
        alert->ended = MAX(trouble->gone_since, alert->began);
        troubles->changed(troubles->context, alert);
        forget(troubles, trouble);
    }
}

void troubles_review(struct troubles *troubles, unsigned kinds, int64_t patience, int64_t now) {
    for (struct trouble *trouble = TAILQ_FIRST(&troubles->all), *next; trouble; trouble = next) {
        next = TAILQ_NEXT(trouble, link);
        review(troubles, trouble, kinds >> trouble->alert.kind & 1, patience, now);
    }
}
