// Who may use a worker's name, what the worker reports, and whether it may work.
#include <inttypes.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/coordinator/private.h"

// How far behind a worker's stored "last seen" may be.
#define LAST_SEEN_LAG (5 * MICROSECONDS)

static void store(struct coordinator *coordinator, struct worker *worker) {
    worker->last_stored = worker->record.last_seen;
    store_worker(writer_of(coordinator), &worker->record);
}

// Whether the token and the pool can have one more active worker.
static bool has_room(const struct pool *pool, const struct token *token, struct refusal *refusal) {
    uint64_t most = pool->rules.workers_per_token;
    refusal->kind = REFUSAL_TOO_MANY;
    if (token && most && token->workers >= most)
        return fail(&refusal->cause,
                    "this token has had %" PRIu64 " workers within an hour, which is its limit",
                    most);
    refusal->kind = REFUSAL_UNAVAILABLE;
    return pool->workers.active_count < ACTIVE_WORKERS_MAX ||
           fail(&refusal->cause, "the pool has as many workers as it can hold");
}

struct worker *workers_touch(struct coordinator *coordinator, const char *name,
                             struct worker *worker, const struct principal *principal,
                             struct refusal *refusal) {
    struct pool *pool = &coordinator->pool;
    struct token *token = accounts_token(&pool->accounts, principal->token);
    int64_t now = clock_now();
    if (timeline_is_superseded(coordinator->modules.timeline)) {
        *refusal = (struct refusal){REFUSAL_UNAVAILABLE, {SUPERSEDED_WORDS}};
        return NULL;
    }
    refusal->kind = REFUSAL_FORBIDDEN;
    if (!worker_may_be_used(&pool->accounts, name, worker, principal, now, &refusal->cause) ||
        (!(worker && worker->active) && !has_room(pool, token, refusal)))
        return NULL;

    bool changes_token =
        !worker || (principal->role != ROLE_ADMIN && worker->record.token != principal->token);
    if (!worker) {
        struct worker_record record = {.account = principal->account};
        COPY_TEXT(record.name, name);
        worker = worker_table_add(&pool->workers, &record);
    }
    if (changes_token)
        worker->record.token = principal->token;
    worker_table_touch(&pool->workers, worker, token, now);
    if (changes_token ||
        (now - worker->last_stored > LAST_SEEN_LAG && !writer_trouble(writer_of(coordinator))))
        store(coordinator, worker);
    return worker;
}

struct worker *workers_admit(struct coordinator *coordinator, const char *name,
                             const struct principal *principal, struct reply_to to) {
    struct refusal refusal;
    struct worker *worker =
        workers_touch(coordinator, name, worker_table_find(&coordinator->pool.workers, name),
                      principal, &refusal);
    if (!worker)
        reply_refuse(to, refusal.kind, refusal.cause.message);
    return worker;
}

void coordinator_report(struct coordinator *coordinator, const struct report *report,
                        const struct principal *principal, struct reply_to to) {
    if (!admit_write(coordinator, to))
        return;
    struct worker *worker = workers_admit(coordinator, report->worker, principal, to);
    if (!worker)
        return;
    if (*report->fault && !worker->faulty)
        log_error("%s has set itself aside: %s", report->worker, report->fault);
    worker->faulty = *report->fault;
    store_report(writer_of(coordinator), report, worker->record.last_seen);
    reply_after_commit(to, &(struct reply){REPLY_DONE}, writer_of(coordinator));
}

static void set_control(struct coordinator *coordinator, struct worker *worker,
                        enum control control) {
    worker->record.control = control;
    worker->invalid = 0;
    coordinator->any_draining |= control == CONTROL_DRAINING;
    if (worker_is_halted(worker))
        scheduler_release_worker(&coordinator->scheduler, scheduler_id(worker));
    store(coordinator, worker);
}

void workers_stop(struct coordinator *coordinator, struct worker *worker, const char *cause) {
    const char *name = worker->record.name;
    set_control(coordinator, worker, CONTROL_STOPPED);
    log_error("%s is stopped for %s, until `adit workers resume %s`", name, cause, name);
}

void workers_count_invalid(struct coordinator *coordinator, struct worker *worker, size_t count,
                           int64_t now) {
    double rate = coordinator->pool.rules.invalid_per_second;
    if (rate > 0 && worker_count_invalid(worker, count, rate, now))
        workers_stop(coordinator, worker, "too many invalid claims");
}

void workers_tick(struct coordinator *coordinator) {
    if (!coordinator->any_draining)
        return;
    int64_t now = clock_now();
    coordinator->any_draining = false;
    struct worker *worker;
    SLIST_FOREACH (worker, &coordinator->pool.workers.all, among_all) {
        if (worker->record.control != CONTROL_DRAINING)
            continue;
        if (pool_is_owed_by(&coordinator->pool, worker, now) ||
            scheduler_is_owed_by(&coordinator->scheduler, scheduler_id(worker)))
            coordinator->any_draining = true;
        else
            set_control(coordinator, worker, CONTROL_PAUSED);
    }
}

static bool is_named(const struct worker *worker, const struct control_request *request) {
    const char *name = worker->record.name;
    size_t length = request->of_host ? strcspn(name, "/") : strlen(name);
    return strlen(request->name) == length && strncmp(name, request->name, length) == 0;
}

void coordinator_control(struct coordinator *coordinator, const struct control_request *request,
                         struct reply_to to) {
    if (!admit_write(coordinator, to))
        return;
    struct reply reply = {REPLY_CONTROLLED, .worker_count = 0};
    struct worker *worker;
    SLIST_FOREACH (worker, &coordinator->pool.workers.all, among_all) {
        if (!is_named(worker, request))
            continue;
        if (worker->record.control != CONTROL_STOPPED || request->control == CONTROL_RUNNING)
            set_control(coordinator, worker, request->control);
        reply.worker_count++;
    }
    if (reply.worker_count == 0) {
        reply_refuse(to, REFUSAL_UNKNOWN,
                     request->of_host ? "there is no such host" : "there is no such worker");
        return;
    }
    log_info("%s is %s", request->name, control_names[request->control]);
    workers_tick(coordinator);
    mark_changed(coordinator, CHANGED_ACCESS);
    reply_after_commit(to, &reply, writer_of(coordinator));
}
