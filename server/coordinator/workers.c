// Workers as such: who may speak for one, what it reports, and whether it may work.
#include <assert.h>
#include <inttypes.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/coordinator/private.h"

// How far behind a worker's stored "last seen" may be.
#define SIGHTING_LAG (5 * MICROSECONDS)

static void store(struct coordinator *coordinator, struct known_worker *known) {
    known->last_stored = known->record.last_seen;
    store_worker(coordinator->writer, &known->record);
}

static struct worker *join_roster(struct coordinator *coordinator, const char *name,
                                  struct token *token, int64_t now, struct denial *denial) {
    struct pool *pool = &coordinator->pool;
    uint64_t most = pool->rules.workers_per_token;
    if (token && most && token->workers >= most && !roster_find(&pool->roster, name)) {
        denial->refusal = REFUSAL_TOO_MANY;
        error_set(&denial->error,
                  "this token has had %" PRIu64 " workers within an hour, which is its limit",
                  most);
        return NULL;
    }
    struct worker *worker = roster_greet(&pool->roster, name, now);
    if (!worker) {
        denial->refusal = REFUSAL_UNAVAILABLE;
        error_set(&denial->error, "the pool has as many workers as it can hold");
    } else if (token && !worker->counted_in) {
        ++*(worker->counted_in = &token->workers);
    }
    return worker;
}

struct worker *workers_meet(struct coordinator *coordinator, const char *name,
                            struct principal principal, int64_t now, struct denial *denial) {
    struct pool *pool = &coordinator->pool;
    struct token *token = accounts_token(&pool->accounts, principal.token);
    struct known_worker *known = registry_find(&pool->registry, name);
    denial->refusal = REFUSAL_FORBIDDEN;
    if (!coordinator_honours(coordinator, &principal)) {
        error_set(&denial->error, REVOKED_WORDS);
        return NULL;
    }
    if (ledger_is_superseded(coordinator)) {
        *denial = (struct denial){REFUSAL_UNAVAILABLE, {SUPERSEDED_WORDS}};
        return NULL;
    }
    struct worker *worker =
        registry_may_use(&pool->accounts, name, known, principal, now, &denial->error)
            ? join_roster(coordinator, name, token, now, denial)
            : NULL;
    if (!worker)
        return NULL;

    bool news = !known || (principal.role != ROLE_ADMIN && known->record.token != principal.token);
    if (!known) {
        struct worker_record record = {.account = principal.account};
        COPY_TEXT(record.name, name);
        known = registry_add(&pool->registry, &record);
    }
    if (news)
        known->record.token = principal.token;
    if (known->record.last_seen && now - known->record.last_seen >= ONLINE_SECONDS * MICROSECONDS)
        known->interrupted = now;
    known->record.last_seen = now;
    if (news || (now - known->last_stored > SIGHTING_LAG && !writer_trouble(coordinator->writer)))
        store(coordinator, known);
    worker->known = known;
    return worker;
}

struct worker *workers_greet(struct coordinator *coordinator, const char *name, int64_t now,
                             struct caller caller) {
    struct denial denial;
    struct worker *worker = workers_meet(coordinator, name, caller.principal, now, &denial);
    if (!worker)
        caller.functions->refused(caller.context, denial.refusal, denial.error.message);
    return worker;
}

static void answer_reported(struct caller caller, const void *data) {
    caller.functions->done(caller.context);
}

void coordinator_report(struct coordinator *coordinator, const struct report *report,
                        struct caller caller) {
    int64_t now = clock_now();
    struct worker *worker = coordinator_admit(coordinator, caller)
                                ? workers_greet(coordinator, report->worker, now, caller)
                                : NULL;
    if (!worker)
        return;
    if (*report->fault && !worker->known->faulty)
        log_error("%s has set itself aside: %s", report->worker, report->fault);
    worker->known->faulty = *report->fault;
    store_report(coordinator->writer, report, now);
    coordinator_after_sync(coordinator, caller, answer_reported, "", 0);
}

static void set_control(struct coordinator *coordinator, struct known_worker *known,
                        enum control control) {
    known->record.control = control;
    known->invalid = 0;
    coordinator->any_draining |= control == CONTROL_DRAINING;
    factoring_control(coordinator, known);
    store(coordinator, known);
}

struct known_worker *workers_by_id(const struct coordinator *coordinator, int64_t id) {
    struct known_worker *known = SLIST_FIRST(&coordinator->pool.registry.all);
    while (known && known->record.id != id)
        known = SLIST_NEXT(known, link);
    assert(known);
    return known;
}

void workers_stop(struct coordinator *coordinator, struct known_worker *known, const char *cause) {
    const char *name = known->record.name;
    set_control(coordinator, known, CONTROL_STOPPED);
    log_error("%s is stopped for %s, until `adit workers resume %s`", name, cause, name);
}

void workers_count_invalid(struct coordinator *coordinator, struct worker *worker, size_t count,
                           int64_t now) {
    double rate = coordinator->pool.rules.invalid_per_second;
    if (rate > 0 && registry_count_invalid(worker->known, count, rate, now))
        workers_stop(coordinator, worker->known, "too many invalid claims");
}

void workers_tick(struct coordinator *coordinator) {
    if (!coordinator->any_draining)
        return;
    const struct pool *pool = &coordinator->pool;
    int64_t now = clock_now();
    coordinator->any_draining = false;
    struct known_worker *known;
    SLIST_FOREACH(known, &pool->registry.all, link) {
        if (known->record.control != CONTROL_DRAINING)
            continue;
        const struct worker *worker = roster_find(&pool->roster, known->record.name);
        if ((worker && pool_is_owed_by(pool, worker, now)) ||
            factoring_is_owed_by(coordinator, known))
            coordinator->any_draining = true;
        else
            set_control(coordinator, known, CONTROL_PAUSED);
    }
}

static bool is_named(const struct known_worker *known, const struct control_request *request) {
    const char *name = known->record.name;
    size_t length = request->of_host ? strcspn(name, "/") : strlen(name);
    return strlen(request->name) == length && strncmp(name, request->name, length) == 0;
}

static void answer_controlled(struct caller caller, const void *count) {
    caller.functions->controlled(caller.context, *(const size_t *)count);
}

void coordinator_control(struct coordinator *coordinator, const struct control_request *request,
                         struct caller caller) {
    if (!coordinator_admit(coordinator, caller))
        return;
    size_t count = 0;
    struct known_worker *known;
    SLIST_FOREACH(known, &coordinator->pool.registry.all, link) {
        if (is_named(known, request)) {
            if (known->record.control != CONTROL_STOPPED || request->control == CONTROL_RUNNING)
                set_control(coordinator, known, request->control);
            count++;
        }
    }
    if (count == 0) {
        caller.functions->refused(caller.context, REFUSAL_UNKNOWN,
                                  request->of_host ? "there is no such host"
                                                   : "there is no such worker");
        return;
    }
    log_info("%s is %s", request->name, control_names[request->control]);
    workers_tick(coordinator);
    work_reconsider(coordinator);
    miners_notify(coordinator);
    coordinator_after_sync(coordinator, caller, answer_controlled, &count, sizeof count);
}
