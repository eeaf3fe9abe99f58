#include "server/loop/notifier.h"

#include <assert.h>
#include <stdlib.h>

#include "common/memory.h"

struct notifier {
    uv_prepare_t turn_end;
    unsigned marked;
    struct subscriber {
        unsigned changes;
        void (*notify)(void *context);
        void *context;
    } subscribers[16];
    size_t count;
};

struct notifier *notifier_open(uv_loop_t *loop) {
    struct notifier *notifier = allocate(sizeof *notifier);
    uv_prepare_init(loop, &notifier->turn_end);
    notifier->turn_end.data = notifier;
    return notifier;
}

static void free_notifier(uv_handle_t *turn_end) {
    free(turn_end->data);
}

void notifier_close(struct notifier *notifier) {
    uv_close((uv_handle_t *)&notifier->turn_end, free_notifier);
}

void notifier_subscribe(struct notifier *notifier, unsigned changes, void (*notify)(void *context),
                        void *context) {
    assert(notifier->count < COUNT_OF(notifier->subscribers));
    notifier->subscribers[notifier->count++] = (struct subscriber){changes, notify, context};
}

void notifier_unsubscribe(struct notifier *notifier, const void *context) {
    for (size_t i = 0; i < notifier->count; i++)
        if (notifier->subscribers[i].context == context)
            notifier->subscribers[i].changes = 0;
}

// A subscriber may mark further changes, which are delivered in the same turn.
static void deliver(uv_prepare_t *turn_end) {
    struct notifier *notifier = turn_end->data;
    for (unsigned changes; (changes = notifier->marked);) {
        notifier->marked = 0;
        for (size_t i = 0; i < notifier->count; i++)
            if (notifier->subscribers[i].changes & changes)
                notifier->subscribers[i].notify(notifier->subscribers[i].context);
    }
    uv_prepare_stop(turn_end);
}

// libuv runs the prepare handle that was started last first. So this one runs before the writer's,
// and what the subscribers write commits together with the change that woke them.
void notifier_mark(struct notifier *notifier, unsigned changes) {
    notifier->marked |= changes;
    uv_prepare_start(&notifier->turn_end, deliver);
}
