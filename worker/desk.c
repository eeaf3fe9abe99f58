#include "worker/desk.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

enum { WAITING_CLAIMS_MAX = 65536 }; // Nearly four days' worth, at a share every 5 s.

#define FETCH_AHEAD_SECONDS 1.0
#define PROGRESS_SECONDS 1.0

void desk_init(struct desk *desk) {
    *desk = (struct desk){0};
    TAILQ_INIT(&desk->holdings);
}

static void discard(struct desk *desk, struct holding *holding) {
    TAILQ_REMOVE(&desk->holdings, holding, link);
    free(holding->claims);
    free(holding);
}

void desk_destroy(struct desk *desk) {
    for (struct holding *holding = TAILQ_FIRST(&desk->holdings), *next; holding; holding = next) {
        next = TAILQ_NEXT(holding, link);
        discard(desk, holding);
    }
}

static struct holding *hold(struct desk *desk, const struct lease *lease, double now) {
    struct holding *holding = allocate(sizeof *holding);
    *holding = (struct holding){.lease = *lease, .arrived = now, .told_at = now};
    TAILQ_INSERT_TAIL(&desk->holdings, holding, link);
    return holding;
}

static bool is_of(const struct holding *holding, const char *job) {
    return holding && strcmp(holding->lease.job, job) == 0;
}

// The server counts on an exact lease being seen through. Any other may be left at any point.
static bool is_owed(const struct holding *holding) {
    return holding && holding->lease.terms.exact;
}

static bool has_expired(const struct holding *holding, double now) {
    return !is_owed(holding) && now >= holding->arrived + holding->lease.expires_in_seconds;
}

static void make_current(struct desk *desk, struct holding *holding) {
    if (desk->current && !is_of(desk->current, holding->lease.job))
        desk->current->replaced = holding->switched_to = true;
    if (!is_owed(desk->next) || !is_of(desk->next, holding->lease.job))
        desk->next = NULL;
    desk->current = holding;
}

// With no room, the holding is neither current nor next, and so is given back.
static void queue(struct desk *desk, struct holding *holding) {
    if (!desk->current)
        desk->current = holding;
    else if (!is_owed(desk->next))
        desk->next = holding;
}

void desk_take_polled(struct desk *desk, const struct lease *lease, const char *after_job,
                      double now) {
    // The answer says to leave `after_job`. It says nothing against another job that is owed.
    bool leave = is_of(desk->current, after_job) && strcmp(lease->job, after_job) != 0;
    if (leave || !is_owed(desk->current))
        make_current(desk, hold(desk, lease, now));
    else
        queue(desk, hold(desk, lease, now));
}

void desk_take_fetched(struct desk *desk, const struct lease *lease, const char *asked_on,
                       double now) {
    struct holding *holding = hold(desk, lease, now), *current = desk->current;
    if (!current || is_owed(current) || (is_of(current, lease->job) && !has_expired(current, now)))
        queue(desk, holding);
    else if (is_of(current, asked_on) || is_owed(holding))
        make_current(desk, holding);
    // Otherwise a poll has overtaken this answer, and its job may be the older one.
}

static void move_on(struct desk *desk) {
    desk->current = desk->next;
    desk->next = NULL;
}

void desk_drop(struct desk *desk, const char *job) {
    if (!job || is_of(desk->next, job))
        desk->next = NULL;
    if (!job || is_of(desk->current, job))
        move_on(desk);
}

const char *desk_job(const struct desk *desk) {
    return desk->current ? desk->current->lease.job : "";
}

bool desk_wants_lease(const struct desk *desk, double speed, double now) {
    const struct holding *current = desk->current;
    if (!current)
        return true;
    double left = (double)(current->lease.terms.range.count - current->dispatched);
    return has_expired(current, now) || (!desk->next && left < speed * FETCH_AHEAD_SECONDS);
}

struct holding *desk_to_search(const struct desk *desk) {
    return desk->claim_count < WAITING_CLAIMS_MAX ? desk->current : NULL;
}

void desk_dispatched(struct desk *desk, struct holding *holding, uint64_t offset) {
    holding->dispatched = offset;
    if (holding == desk->current && offset == holding->lease.terms.range.count)
        move_on(desk);
}

void desk_searched(struct desk *desk, struct holding *holding, uint32_t count,
                   const uint64_t *solutions, size_t solution_count) {
    holding->searched += count;
    holding->claims = reserve(holding->claims, &holding->claim_capacity,
                              holding->claim_count + solution_count, sizeof *solutions);
    for (size_t i = 0; i < solution_count; i++)
        holding->claims[holding->claim_count++] = solutions[i];
    desk->claim_count += solution_count;
}

// Whether the device has done all that it will do of this lease.
static bool is_over(const struct desk *desk, const struct holding *holding) {
    return holding != desk->current && holding != desk->next &&
           holding->searched == holding->dispatched;
}

static bool has_news(const struct desk *desk, const struct holding *holding, double now) {
    if (holding->claim_count > 0 || !is_owed(holding))
        return holding->claim_count > 0;
    if (is_over(desk, holding))
        return !holding->released && holding->told < holding->lease.terms.range.count;
    // Only progress renews a lease, so that one on a hung device goes to another worker.
    double interval = MIN(PROGRESS_SECONDS, holding->lease.expires_in_seconds / 4);
    return holding->searched > holding->told && now >= holding->told_at + interval;
}

bool desk_compose(struct desk *desk, struct claims *message, double now) {
    struct holding *holding = TAILQ_FIRST(&desk->holdings);
    while (holding && !has_news(desk, holding, now)) {
        struct holding *next = TAILQ_NEXT(holding, link);
        if (is_over(desk, holding))
            discard(desk, holding);
        holding = next;
    }
    if (!(desk->in_message = holding))
        return false;
    message->lease = holding->lease.id;
    message->count = MIN(holding->claim_count, CLAIMS_MAX);
    for (size_t i = 0; i < message->count; i++)
        message->offsets[i] = holding->claims[i];
    bool all = message->count == holding->claim_count;
    message->has_searched = is_owed(holding);
    message->searched = all ? holding->searched : holding->claims[message->count];
    message->release = is_owed(holding) && all && is_over(desk, holding) &&
                       holding->searched < holding->lease.terms.range.count;
    return true;
}

void desk_answered(struct desk *desk, const struct claims *message, double now) {
    struct holding *holding = desk->in_message;
    holding->claim_count -= message->count;
    desk->claim_count -= message->count;
    for (size_t i = 0; i < holding->claim_count; i++)
        holding->claims[i] = holding->claims[message->count + i];
    holding->told = message->searched;
    holding->told_at = now;
    holding->released = message->release;
}
