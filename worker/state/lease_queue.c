#include "worker/state/lease_queue.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/memory.h"

enum { WAITING_CLAIMS_MAX = 65536 }; // Nearly four days' worth, at a share every 5 s.

#define FETCH_AHEAD_SECONDS 1.0
#define PROGRESS_SECONDS 1.0

void lease_queue_init(struct lease_queue *queue) {
    *queue = (struct lease_queue){0};
    TAILQ_INIT(&queue->all);
}

static void discard(struct lease_queue *queue, struct held_lease *held) {
    TAILQ_REMOVE(&queue->all, held, link);
    free(held->claims);
    free(held);
}

void lease_queue_destroy(struct lease_queue *queue) {
    for (struct held_lease *held = TAILQ_FIRST(&queue->all), *next; held; held = next) {
        next = TAILQ_NEXT(held, link);
        discard(queue, held);
    }
}

struct held_lease *lease_queue_add(struct lease_queue *queue, const struct lease *lease,
                                   size_t server, double now) {
    struct held_lease *held = allocate(sizeof *held);
    *held =
        (struct held_lease){.lease = *lease, .server = server, .arrived = now, .confirmed_at = now};
    TAILQ_INSERT_TAIL(&queue->all, held, link);
    return held;
}

static bool is_of_job(const struct held_lease *held, const char *job) {
    return held && strcmp(held->lease.job, job) == 0;
}

// The server relies on an exact lease being finished or given back. Any other lease may be left at
// any point.
static bool is_exact(const struct held_lease *held) {
    return held && held->lease.terms.exact;
}

static bool has_expired(const struct held_lease *held, double now) {
    return !is_exact(held) && now >= held->arrived + held->lease.expires_in_seconds;
}

static void make_current(struct lease_queue *queue, struct held_lease *held) {
    if (queue->current && !is_of_job(queue->current, held->lease.job))
        queue->current->replaced = held->switched_to = true;
    if (!is_exact(queue->next) || !is_of_job(queue->next, held->lease.job))
        queue->next = NULL;
    queue->current = held;
}

// If there is no room, the lease is neither current nor next, and so is given back.
static void enqueue(struct lease_queue *queue, struct held_lease *held) {
    if (!queue->current)
        queue->current = held;
    else if (!is_exact(queue->next))
        queue->next = held;
}

void lease_queue_take_polled(struct lease_queue *queue, struct held_lease *held,
                             const char *after_job) {
    // The answer says only that `after_job` is over. A lease of another posted job must still be
    // searched to its end, so the new lease then waits behind it.
    bool leave = is_of_job(queue->current, after_job) && strcmp(held->lease.job, after_job) != 0;
    if (leave || !is_exact(queue->current))
        make_current(queue, held);
    else
        enqueue(queue, held);
}

void lease_queue_take_fetched(struct lease_queue *queue, struct held_lease *held,
                              const char *job_when_asked, double now) {
    const struct held_lease *current = queue->current;
    bool follows = is_of_job(current, held->lease.job) && !has_expired(current, now);
    if (!current || is_exact(current) || follows)
        enqueue(queue, held);
    else if (is_of_job(current, job_when_asked) || is_exact(held))
        make_current(queue, held);
    // Otherwise a poll has overtaken this answer, whose job may be the older one.
}

static void advance(struct lease_queue *queue) {
    queue->current = queue->next;
    queue->next = NULL;
}

void lease_queue_drop(struct lease_queue *queue, const char *job) {
    if (!job || is_of_job(queue->next, job))
        queue->next = NULL;
    if (!job || is_of_job(queue->current, job))
        advance(queue);
}

const char *lease_queue_job(const struct lease_queue *queue) {
    return queue->current ? queue->current->lease.job : "";
}

bool lease_queue_wants_lease(const struct lease_queue *queue, double speed, double now) {
    const struct held_lease *current = queue->current;
    if (!current)
        return true;
    double left = (double)(current->lease.terms.range.count - current->dispatched);
    return has_expired(current, now) || (!queue->next && left < speed * FETCH_AHEAD_SECONDS);
}

struct held_lease *lease_queue_to_search(const struct lease_queue *queue) {
    struct held_lease *current = queue->current;
    return current && queue->claim_counts[current->server] < WAITING_CLAIMS_MAX ? current : NULL;
}

void lease_queue_dispatched(struct lease_queue *queue, struct held_lease *held, uint64_t offset) {
    held->dispatched = offset;
    if (held == queue->current && offset == held->lease.terms.range.count)
        advance(queue);
}

void lease_queue_searched(struct lease_queue *queue, struct held_lease *held, uint32_t count,
                          const uint64_t *solutions, size_t solution_count) {
    held->searched += count;
    if (held->forfeited)
        return;
    held->claims = reserve(held->claims, &held->claim_capacity, held->claim_count + solution_count,
                           sizeof *solutions);
    for (size_t i = 0; i < solution_count; i++)
        held->claims[held->claim_count++] = solutions[i];
    queue->claim_counts[held->server] += solution_count;
    if (solution_count > 0 && held->lease.terms.until_solved && held == queue->current)
        advance(queue);
}

static bool awaits_confirmation(const struct held_lease *held) {
    return is_exact(held) && held->confirmed < held->dispatched;
}

// Only progress renews a lease, so that one on a hung device goes to another worker.
const struct held_lease *lease_queue_to_confirm(const struct lease_queue *queue, double now) {
    const struct held_lease *held;
    TAILQ_FOREACH (held, &queue->all, link) {
        double interval = MIN(PROGRESS_SECONDS, held->lease.expires_in_seconds / 4);
        if (awaits_confirmation(held) &&
            (held != queue->current || now >= held->confirmed_at + interval))
            return held;
    }
    return NULL;
}

void lease_queue_confirm(struct lease_queue *queue, const struct algo *algo, double now) {
    struct held_lease *held;
    TAILQ_FOREACH (held, &queue->all, link) {
        if (held->lease.terms.algo == algo && held->confirmed < held->searched) {
            held->confirmed = held->searched;
            held->confirmed_at = now;
        }
    }
}

void lease_queue_abandon(struct lease_queue *queue) {
    lease_queue_drop(queue, NULL);
    struct held_lease *held;
    TAILQ_FOREACH (held, &queue->all, link)
        held->dispatched = held->searched = held->confirmed;
}

// Whether the device has done all that it will do of this lease.
static bool is_over(const struct lease_queue *queue, const struct held_lease *held) {
    return held != queue->current && held != queue->next && held->searched == held->dispatched &&
           !awaits_confirmation(held);
}

static bool has_update(const struct lease_queue *queue, const struct held_lease *held) {
    if (held->claim_count > 0 || !is_exact(held) || held->forfeited)
        return held->claim_count > 0;
    if (is_over(queue, held))
        return !held->released && held->acknowledged < held->lease.terms.range.count;
    return held->confirmed > held->acknowledged;
}

static void fill_claims(struct claims *message, const struct held_lease *held, size_t most) {
    message->lease = held->lease.id;
    message->count = MIN(held->claim_count, most);
    for (size_t i = 0; i < message->count; i++)
        message->offsets[i] = held->claims[i];
    message->has_searched = message->release = false;
}

static void fill_progress(struct claims *message, const struct held_lease *held, bool over) {
    bool all = message->count == held->claim_count;
    message->has_searched = true;
    message->searched = MIN(held->confirmed, all ? UINT64_MAX : held->claims[message->count]);
    message->release = all && over && held->confirmed < held->lease.terms.range.count;
}

struct held_lease *lease_queue_compose(struct lease_queue *queue, size_t server,
                                       struct claims *message) {
    for (struct held_lease *held = TAILQ_FIRST(&queue->all), *next; held; held = next) {
        next = TAILQ_NEXT(held, link);
        if (held->server != server)
            continue;
        if (has_update(queue, held)) {
            fill_claims(message, held, CLAIMS_MAX);
            if (is_exact(held))
                fill_progress(message, held, is_over(queue, held));
            return held;
        }
        if (is_over(queue, held))
            discard(queue, held);
    }
    return NULL;
}

struct held_lease *lease_queue_sample(struct lease_queue *queue, size_t server,
                                      struct claims *message) {
    struct held_lease *held;
    TAILQ_FOREACH (held, &queue->all, link) {
        if (held->server == server && held->claim_count > 0) {
            fill_claims(message, held, 1);
            return held;
        }
    }
    return NULL;
}

static void remove_claims(struct lease_queue *queue, struct held_lease *held, size_t count) {
    held->claim_count -= count;
    queue->claim_counts[held->server] -= count;
    for (size_t i = 0; i < held->claim_count; i++)
        held->claims[i] = held->claims[count + i];
}

void lease_queue_answered(struct lease_queue *queue, struct held_lease *held,
                          const struct claims *message) {
    remove_claims(queue, held, message->count);
    if (message->has_searched) {
        held->acknowledged = message->searched;
        held->released = message->release;
    }
}

void lease_queue_forfeit(struct lease_queue *queue, struct held_lease *held) {
    remove_claims(queue, held, held->claim_count);
    held->forfeited = true;
    if (held == queue->next)
        queue->next = NULL;
    if (held == queue->current)
        advance(queue);
}

void lease_queue_hand_over(struct lease_queue *queue, size_t from, size_t to) {
    struct held_lease *held;
    TAILQ_FOREACH (held, &queue->all, link)
        if (held->server == from)
            held->server = to;
    queue->claim_counts[to] += queue->claim_counts[from];
    queue->claim_counts[from] = 0;
}
