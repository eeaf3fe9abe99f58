// Giving out leases, at once or at the end of a long poll.
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/coordinator/private.h"

#define REMINDER (5 * MICROSECONDS)

struct work_waiter {
    struct work_request request;
    int64_t after_job;
    struct worker *worker;
    struct caller caller;
    double deadline;
    TAILQ_ENTRY(work_waiter) link;
};

static void answer_lease(struct caller caller, const void *lease) {
    caller.functions->lease(caller.context, lease);
}

static void grant(struct coordinator *coordinator, const struct work_waiter *waiter,
                  struct pool_job *job, int64_t now) {
    // A caller that has gone would sit on a posted job's nonces for a whole term.
    struct caller caller = waiter->caller;
    bool posted = job_is_posted(&job->job);
    if (posted && !caller.functions->connected(caller.context)) {
        caller.functions->unavailable(caller.context, "the connection has closed");
        return;
    }
    if (posted && !coordinator_admit(coordinator, caller))
        return;

    struct signed_lease signed_lease;
    double speed = waiter->request.speeds[algo_index(job->job.algo)];
    struct lease lease = {
        .expires_in_seconds =
            pool_lease(&coordinator->pool, job, waiter->worker, speed, now, &signed_lease),
    };
    signed_lease.stamp = timeline_stamp(&coordinator->timeline);
    lease.stamp = *timeline_sealed_stamp(&coordinator->timeline);
    lease.terms = signed_lease.terms;
    COPY_TEXT(lease.job, job_id_text(signed_lease.job).text);
    signed_lease_seal(&signed_lease, coordinator->keys.secret, lease.id);
    if (!posted) {
        answer_lease(caller, &lease);
        return;
    }
    // Its nonces are reserved on disk first, or after a crash they could be given out twice.
    jobs_store(coordinator, job);
    coordinator_after_sync(coordinator, caller, answer_lease, &lease, sizeof lease);
}

// Whether the job has nonces to give. With no new header to be had, the last may still serve.
static bool supply(struct coordinator *coordinator, struct pool_job *job) {
    if (job_is_posted(&job->job) || !job->job.algo->nonce_field)
        return true;
    struct unique_header unique;
    if ((!job->headers.left || job->headers.unique.revision != coordinator->mined->revision) &&
        upstreams_mint(coordinator, &unique))
        pool_use_header(&coordinator->pool, job, &unique);
    return job->headers.left > 0;
}

static bool is_to_carry_on(struct coordinator *coordinator, const struct work_waiter *waiter,
                           int64_t now) {
    const struct pool *pool = &coordinator->pool;
    const struct worker *worker = waiter->worker;
    if (worker->known->record.control == CONTROL_RUNNING)
        return pool_job_stands(pool, waiter->after_job, worker, waiter->request.algos, now);
    const struct pool_job *job = pool_find_job(pool, waiter->after_job);
    return worker->known->record.control == CONTROL_DRAINING &&
           ((pool_is_running_posted(job) && spans_held_by(&job->spans, worker->number, now)) ||
            (waiter->request.ecm && factoring_is_owed_by(coordinator, worker->known)));
}

// Returns false if the worker is to go on waiting.
static bool serve(struct coordinator *coordinator, const struct work_waiter *waiter,
                  bool time_is_up, int64_t now) {
    const struct pool *pool = &coordinator->pool;
    const bool *algos = waiter->request.algos;
    struct caller caller = waiter->caller;
    if (!coordinator_honours(coordinator, &caller.principal)) {
        caller.functions->refused(caller.context, REFUSAL_FORBIDDEN, REVOKED_WORDS);
        return true;
    }
    enum control control = waiter->worker->known->record.control;
    if (waiter->request.ecm && control == CONTROL_RUNNING &&
        factoring_calls(coordinator, waiter->worker, &waiter->request, waiter->after_job, now)) {
        caller.functions->idle(caller.context, ECM_IDLE_CAUSE);
        return true;
    }
    if (is_to_carry_on(coordinator, waiter, now)) {
        if (time_is_up)
            caller.functions->carry_on(caller.context);
        return time_is_up;
    }
    struct pool_job *job = control == CONTROL_RUNNING ? pool_choose_job(pool, algos, now) : NULL;
    if (job && supply(coordinator, job)) {
        grant(coordinator, waiter, job, now);
        return true;
    }
    // A worker whose job is dead must hear so now, and soon one that is paused. Otherwise it may as
    // well wait for a job.
    struct worker *worker = waiter->worker;
    bool remind = control != CONTROL_RUNNING && now - worker->reminded > REMINDER;
    if (!time_is_up && !*waiter->request.after_job && !remind)
        return false;
    static const char *const causes[] = {"no_work", "paused", "paused", "stopped"};
    if (control != CONTROL_RUNNING) {
        worker->reminded = now;
        roster_rest(worker, NULL);
    }
    caller.functions->idle(caller.context, causes[control]);
    return true;
}

static void unpark(struct coordinator *coordinator, struct work_waiter *waiter) {
    TAILQ_REMOVE(&coordinator->work_waiters, waiter, link);
    waiter->worker->waiter = NULL;
    free(waiter);
}

void coordinator_work(struct coordinator *coordinator, const struct work_request *request,
                      struct caller caller) {
    for (size_t i = 0; i < STAMPS_MAX && *request->stamps[i].text; i++)
        ledger_see_sealed_stamp(coordinator, &request->stamps[i], request->worker);
    int64_t now = clock_now();
    struct worker *worker = workers_greet(coordinator, request->worker, now, caller);
    struct work_waiter waiter = {
        .request = *request,
        .after_job = job_id_parse(request->after_job),
        .worker = worker,
        .caller = caller,
        .deadline = clock_steady() + request->wait_seconds,
    };
    if (!worker || serve(coordinator, &waiter, request->wait_seconds == 0, now))
        return;
    if (!waiter.after_job)
        roster_rest(worker, NULL);

    // A parked connection hides its own death, so a worker gets to park only one.
    if (worker->waiter) {
        serve(coordinator, worker->waiter, true, now);
        unpark(coordinator, worker->waiter);
    }
    worker->waiter = allocate(sizeof waiter);
    *worker->waiter = waiter;
    TAILQ_INSERT_TAIL(&coordinator->work_waiters, worker->waiter, link);
}

void work_reconsider(struct coordinator *coordinator) {
    int64_t now = clock_now();
    double steady = clock_steady();
    for (struct work_waiter *waiter = TAILQ_FIRST(&coordinator->work_waiters), *next; waiter;
         waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (serve(coordinator, waiter, steady >= waiter->deadline, now))
            unpark(coordinator, waiter);
    }
}

void work_offer(struct coordinator *coordinator, const struct algo *algo) {
    struct work_waiter *waiter, *best = NULL;
    double best_merit = 0;
    TAILQ_FOREACH (waiter, &coordinator->work_waiters, link) {
        // One that is on a job has launches to finish first.
        double merit = waiter->request.speeds[algo_index(algo)] / (waiter->after_job ? 2 : 1);
        if (merit > best_merit && waiter->worker->known->record.control == CONTROL_RUNNING) {
            best = waiter;
            best_merit = merit;
        }
    }
    if (best) {
        TAILQ_REMOVE(&coordinator->work_waiters, best, link);
        TAILQ_INSERT_HEAD(&coordinator->work_waiters, best, link);
    }
    work_reconsider(coordinator);
}

void work_dismiss(struct coordinator *coordinator, const char *cause) {
    for (struct work_waiter *waiter = TAILQ_FIRST(&coordinator->work_waiters), *next; waiter;
         waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        waiter->caller.functions->unavailable(waiter->caller.context, cause);
        unpark(coordinator, waiter);
    }
}
