#include "server/loop/reply.h"

#include <stdlib.h>

#include "common/memory.h"
#include "db/pool/store.h"

void reply_refuse(struct reply_to to, enum refusal_kind kind, const char *cause) {
    struct reply reply = {REPLY_REFUSED, .refusal.kind = kind};
    error_set(&reply.refusal.cause, "%s", cause);
    reply_send(to, &reply);
}

void reply_if_stored(struct reply_to to, const struct reply *reply, const struct writer *writer,
                     bool stored) {
    if (stored) {
        reply_send(to, reply);
        return;
    }
    struct reply failure = {REPLY_REFUSED, reply->id, .refusal.kind = REFUSAL_UNAVAILABLE};
    error_set(&failure.refusal.cause, "%s", writer_trouble(writer));
    reply_send(to, &failure);
}

struct deferred_reply {
    struct reply_to to;
    const struct writer *writer;
    struct reply reply;
};

static void send_deferred(void *context, bool stored) {
    struct deferred_reply *deferred = context;
    reply_if_stored(deferred->to, &deferred->reply, deferred->writer, stored);
    if (deferred->reply.kind == REPLY_BATCH)
        curve_batch_destroy(&deferred->reply.batch);
    free(deferred);
}

void reply_after_commit(struct reply_to to, const struct reply *reply, struct writer *writer) {
    struct deferred_reply *deferred = allocate(sizeof *deferred);
    *deferred = (struct deferred_reply){to, writer, *reply};
    store_sync(writer, send_deferred, deferred);
}

void reply_outcome_unknown(struct reply_to to, const struct writer *writer) {
    struct error cause;
    error_set(&cause, "%s. The change may yet be made: look before you ask again",
              writer_trouble(writer));
    reply_refuse(to, REFUSAL_UNAVAILABLE, cause.message);
}
