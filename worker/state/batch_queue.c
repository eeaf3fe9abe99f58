#include "worker/state/batch_queue.h"

#include <math.h>
#include <stdlib.h>

#include "common/memory.h"

enum { HELD_MAX = 4 }; // Of one server's batches, as the protocol allows.

#define FETCH_AHEAD_SECONDS 1.0
#define PROGRESS_SECONDS 1.0

void errands_init(struct errands *errands) {
    *errands = (struct errands){0};
    TAILQ_INIT(&errands->all);
}

void errands_destroy(struct errands *errands) {
    for (struct errand *errand = TAILQ_FIRST(&errands->all), *next; errand; errand = next) {
        next = TAILQ_NEXT(errand, link);
        errands_remove(errands, errand);
    }
}

struct errand *errands_add(struct errands *errands, const struct curve_batch *batch, size_t server,
                           double now) {
    struct errand *errand = allocate(sizeof *errand);
    *errand = (struct errand){.batch = *batch, .server = server, .renewed_at = now};
    TAILQ_INSERT_TAIL(&errands->all, errand, link);
    return errand;
}

void errands_remove(struct errands *errands, struct errand *errand) {
    TAILQ_REMOVE(&errands->all, errand, link);
    curve_batch_destroy(&errand->batch);
    batch_results_destroy(&errand->results);
    free(errand);
}

struct errand *errands_find(const struct errands *errands, enum errand_state state) {
    struct errand *errand;
    TAILQ_FOREACH (errand, &errands->all, link)
        if (errand->state == state)
            break;
    return errand;
}

bool errands_are_under_way(const struct errands *errands) {
    return errands->called || errands->on_device || errands_find(errands, ERRAND_WAITING);
}

// A batch that is fetched too early would keep its curves from devices that are free.
static bool is_nearly_done(const struct errand *errand, double now) {
    return (now - errand->began) * (1 - errand->done) < FETCH_AHEAD_SECONDS * errand->done;
}

bool errands_want_batch(const struct errands *errands, size_t server, double now) {
    size_t held = 0;
    const struct errand *errand;
    TAILQ_FOREACH (errand, &errands->all, link)
        held += errand->server == server;
    return errands->called && held < HELD_MAX && !errands_find(errands, ERRAND_WAITING) &&
           (!errands->on_device || is_nearly_done(errands->on_device, now));
}

void errands_give_up(struct errands *errands, enum errand_state state) {
    errands->called = false;
    struct errand *errand;
    TAILQ_FOREACH (errand, &errands->all, link)
        if (errand->state <= state)
            errand->state = ERRAND_GIVEN_UP;
}

// Only progress renews a batch, so that the curves of a hung or hot device go to another.
bool errands_have_news(const struct errands *errands, const struct errand *errand, double now) {
    if (errand->state > ERRAND_FINISHED)
        return errand->state == ERRAND_GIVEN_UP;
    double interval = fmin(PROGRESS_SECONDS, errand->batch.expires_in_seconds / 4);
    return now >= errand->renewed_at + interval &&
           (errand->state == ERRAND_FINISHED || errands->stepped_at > errand->renewed_at);
}

uint32_t errands_undelivered(const struct errands *errands, size_t server) {
    uint32_t count = 0;
    const struct errand *errand;
    TAILQ_FOREACH (errand, &errands->all, link)
        if (errand->server == server && errand->state == ERRAND_FINISHED)
            count += errand->results.count - errand->delivered;
    return count;
}
