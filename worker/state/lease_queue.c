#include "worker/state/lease_queue.h"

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

struct holding *desk_hold(struct desk *desk, const struct lease *lease, size_t server, double now) {
    struct holding *holding = allocate(sizeof *holding);
    *holding =
        (struct holding){.lease = *lease, .server = server, .arrived = now, .vouched_at = now};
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

void desk_take_polled(struct desk *desk, struct holding *holding, const char *after_job) {
    // The answer says to leave `after_job`. It says nothing against another job that is owed.
    bool leave = is_of(desk->current, after_job) && strcmp(holding->lease.job, after_job) != 0;
    if (leave || !is_owed(desk->current))
        make_current(desk, holding);
    else
        queue(desk, holding);
}

void desk_take_fetched(struct desk *desk, struct holding *holding, const char *asked_on,
                       double now) {
    const struct holding *current = desk->current;
    bool follows = is_of(current, holding->lease.job) && !has_expired(current, now);
    if (!current || is_owed(current) || follows)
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
    struct holding *current = desk->current;
    return current && desk->claim_counts[current->server] < WAITING_CLAIMS_MAX ? current : NULL;
}

void desk_dispatched(struct desk *desk, struct holding *holding, uint64_t offset) {
    holding->dispatched = offset;
    if (holding == desk->current && offset == holding->lease.terms.range.count)
        move_on(desk);
}

void desk_searched(struct desk *desk, struct holding *holding, uint32_t count,
                   const uint64_t *solutions, size_t solution_count) {
    holding->searched += count;
    if (holding->forfeited)
        return;
    holding->claims = reserve(holding->claims, &holding->claim_capacity,
                              holding->claim_count + solution_count, sizeof *solutions);
    for (size_t i = 0; i < solution_count; i++)
        holding->claims[holding->claim_count++] = solutions[i];
    desk->claim_counts[holding->server] += solution_count;
    if (solution_count > 0 && holding->lease.terms.until_solved && holding == desk->current)
        move_on(desk);
}

static bool awaits_vouching(const struct holding *holding) {
    return is_owed(holding) && holding->vouched < holding->dispatched;
}

// Only progress renews a lease, so that one on a hung device goes to another worker.
const struct holding *desk_to_vouch(const struct desk *desk, double now) {
    const struct holding *holding;
    TAILQ_FOREACH (holding, &desk->holdings, link) {
        double interval = MIN(PROGRESS_SECONDS, holding->lease.expires_in_seconds / 4);
        if (awaits_vouching(holding) &&
            (holding != desk->current || now >= holding->vouched_at + interval))
            return holding;
    }
    return NULL;
}

void desk_vouch(struct desk *desk, const struct algo *algo, double now) {
    struct holding *holding;
    TAILQ_FOREACH (holding, &desk->holdings, link) {
        if (holding->lease.terms.algo == algo && holding->vouched < holding->searched) {
            holding->vouched = holding->searched;
            holding->vouched_at = now;
        }
    }
}

void desk_abandon(struct desk *desk) {
    desk_drop(desk, NULL);
    struct holding *holding;
    TAILQ_FOREACH (holding, &desk->holdings, link)
        holding->dispatched = holding->searched = holding->vouched;
}

// Whether the device has done all that it will do of this lease.
static bool is_over(const struct desk *desk, const struct holding *holding) {
    return holding != desk->current && holding != desk->next &&
           holding->searched == holding->dispatched && !awaits_vouching(holding);
}

static bool has_news(const struct desk *desk, const struct holding *holding) {
    if (holding->claim_count > 0 || !is_owed(holding) || holding->forfeited)
        return holding->claim_count > 0;
    if (is_over(desk, holding))
        return !holding->released && holding->told < holding->lease.terms.range.count;
    return holding->vouched > holding->told;
}

static void fill_claims(struct claims *message, const struct holding *holding, size_t most) {
    message->lease = holding->lease.id;
    message->count = MIN(holding->claim_count, most);
    for (size_t i = 0; i < message->count; i++)
        message->offsets[i] = holding->claims[i];
    message->has_searched = message->release = false;
}

static void fill_progress(struct claims *message, const struct holding *holding, bool over) {
    bool all = message->count == holding->claim_count;
    message->has_searched = true;
    message->searched = MIN(holding->vouched, all ? UINT64_MAX : holding->claims[message->count]);
    message->release = all && over && holding->vouched < holding->lease.terms.range.count;
}

struct holding *desk_compose(struct desk *desk, size_t server, struct claims *message) {
    for (struct holding *holding = TAILQ_FIRST(&desk->holdings), *next; holding; holding = next) {
        next = TAILQ_NEXT(holding, link);
        if (holding->server != server)
            continue;
        if (has_news(desk, holding)) {
            fill_claims(message, holding, CLAIMS_MAX);
            if (is_owed(holding))
                fill_progress(message, holding, is_over(desk, holding));
            return holding;
        }
        if (is_over(desk, holding))
            discard(desk, holding);
    }
    return NULL;
}

struct holding *desk_sample(struct desk *desk, size_t server, struct claims *message) {
    struct holding *holding;
    TAILQ_FOREACH (holding, &desk->holdings, link) {
        if (holding->server == server && holding->claim_count > 0) {
            fill_claims(message, holding, 1);
            return holding;
        }
    }
    return NULL;
}

static void remove_claims(struct desk *desk, struct holding *holding, size_t count) {
    holding->claim_count -= count;
    desk->claim_counts[holding->server] -= count;
    for (size_t i = 0; i < holding->claim_count; i++)
        holding->claims[i] = holding->claims[count + i];
}

void desk_answered(struct desk *desk, struct holding *holding, const struct claims *message) {
    remove_claims(desk, holding, message->count);
    if (message->has_searched) {
        holding->told = message->searched;
        holding->released = message->release;
    }
}

void desk_forfeit(struct desk *desk, struct holding *holding) {
    remove_claims(desk, holding, holding->claim_count);
    holding->forfeited = true;
    if (holding == desk->next)
        desk->next = NULL;
    if (holding == desk->current)
        move_on(desk);
}

void desk_hand_over(struct desk *desk, size_t from, size_t to) {
    struct holding *holding;
    TAILQ_FOREACH (holding, &desk->holdings, link)
        if (holding->server == from)
            holding->server = to;
    desk->claim_counts[to] += desk->claim_counts[from];
    desk->claim_counts[from] = 0;
}
