#include "worker/state/batch_queue.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

enum { BATCHES_PER_SERVER = 4 }; // The most that the protocol lets a worker hold.

#define FETCH_AHEAD_SECONDS 1.0
#define PROGRESS_SECONDS 1.0
#define POSTPONE_SECONDS 3600.0

bool held_batch_postpone(struct held_batch *held, double now) {
    if (held->short_since == 0)
        held->short_since = now;
    if (!held_batch_is_saved(held) || now >= held->short_since + POSTPONE_SECONDS)
        return false;
    held->state = HELD_SHELVED;
    return held->postponed = true;
}

void batch_queue_init(struct batch_queue *batches) {
    *batches = (struct batch_queue){0};
    TAILQ_INIT(&batches->all);
}

void batch_queue_destroy(struct batch_queue *batches) {
    for (struct held_batch *held = TAILQ_FIRST(&batches->all), *next; held; held = next) {
        next = TAILQ_NEXT(held, link);
        batch_queue_remove(batches, held);
    }
}

struct held_batch *batch_queue_add(struct batch_queue *batches, const struct curve_batch *batch,
                                   size_t server, double now) {
    struct held_batch *held = allocate(sizeof *held);
    *held = (struct held_batch){
        .batch = *batch, .state = HELD_WAITING, .server = server, .renewed_at = now};
    TAILQ_INSERT_TAIL(&batches->all, held, link);
    return held;
}

void batch_queue_remove(struct batch_queue *batches, struct held_batch *held) {
    TAILQ_REMOVE(&batches->all, held, link);
    curve_batch_destroy(&held->batch);
    batch_results_destroy(&held->results);
    free(held);
}

struct held_batch *batch_queue_find(const struct batch_queue *batches,
                                    enum held_batch_state state) {
    struct held_batch *held;
    TAILQ_FOREACH (held, &batches->all, link)
        if (held->state == state)
            break;
    return held;
}

bool batch_queue_is_active(const struct batch_queue *batches) {
    return batches->invited || batches->on_device || batch_queue_find(batches, HELD_WAITING);
}

// A batch that is fetched too early would keep its curves from devices that are free.
static bool is_nearly_done(const struct held_batch *held, double now) {
    return (now - held->began) * (1 - held->done) <
           FETCH_AHEAD_SECONDS * (held->done - held->done_before);
}

// A server would give out a shelved batch's curves again, and more curves like a declined one's.
static bool must_be_heard_first(const struct held_batch *held) {
    return held->state == HELD_SHELVED || (held->state == HELD_GIVEN_UP && *held->declined);
}

bool batch_queue_wants_batch(const struct batch_queue *batches, size_t server, double now) {
    size_t count = 0;
    const struct held_batch *held;
    TAILQ_FOREACH (held, &batches->all, link) {
        if (held->server == server && must_be_heard_first(held))
            return false;
        count += held->server == server;
    }
    return batches->invited && count < BATCHES_PER_SERVER &&
           !batch_queue_find(batches, HELD_WAITING) &&
           (!batches->on_device || is_nearly_done(batches->on_device, now));
}

void batch_queue_put_aside(struct batch_queue *batches, enum held_batch_state state) {
    batches->invited = false;
    struct held_batch *held;
    TAILQ_FOREACH (held, &batches->all, link)
        if (held->state <= state)
            held_batch_put_aside(held);
}

// Only progress renews a batch, so that the curves of a hung or hot device go to another.
bool batch_queue_has_update(const struct batch_queue *batches, const struct held_batch *held,
                            double now) {
    if (held->state > HELD_FINISHED)
        return held->state == HELD_GIVEN_UP;
    double interval = fmin(PROGRESS_SECONDS, held->batch.expires_in_seconds / 4);
    if (now < held->renewed_at + interval)
        return false;
    if (held->state == HELD_SHELVED)
        return held != batches->on_device;
    return held->state == HELD_FINISHED || batches->stepped_at > held->renewed_at;
}

uint32_t batch_queue_undelivered(const struct batch_queue *batches, size_t server) {
    uint32_t count = 0;
    const struct held_batch *held;
    TAILQ_FOREACH (held, &batches->all, link)
        if (held->server == server && held->state == HELD_FINISHED)
            count += held->results.count - held->delivered;
    return count;
}
