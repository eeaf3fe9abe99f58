// Starting and ending jobs: the upstreams' mining jobs, and users' posted jobs.
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/coordinator/factoring/private.h"

struct job_waiter {
    int64_t job;
    struct reply_to to;
    double deadline;
    TAILQ_ENTRY(job_waiter) link;
};

void jobs_store(struct coordinator *coordinator, const struct pool_job *job) {
    store_job(writer_of(coordinator), &job->job, spans_progress(&job->spans));
}

void jobs_end(struct coordinator *coordinator, struct pool_job *job, enum job_state state,
              int64_t now) {
    pool_end_job(&coordinator->pool, job, state, now);
    jobs_store(coordinator, job);
    if (!job_is_posted(&job->job))
        return;
    log_info("job %s is %s", job_id_text(job->job.id).text, job_state_names[state]);
    mark_changed(coordinator, CHANGED_POSTED_JOBS);
}

static bool same_work(const struct job *a, const struct job *b) {
    return strcmp(a->upstream, b->upstream) == 0 && a->algo == b->algo &&
           job_has_template(a, b->template_bytes) && a->prefix_size == b->prefix_size &&
           memcmp(a->prefix, b->prefix, a->prefix_size) == 0;
}

static void revise(struct coordinator *coordinator, struct pool_job *current,
                   const struct job *job) {
    uint64_t height = job->height ? job->height : current->job.height;
    if (height == current->job.height &&
        strcmp(current->job.difficulty.decimal, job->difficulty.decimal) == 0)
        return;
    current->job.difficulty = job->difficulty;
    current->job.height = height;
    jobs_store(coordinator, current);
}

void jobs_announce(void *context, const struct job *job) {
    struct coordinator *coordinator = context;
    struct pool_job *current = coordinator->pool.mining;
    if (current && job && same_work(&current->job, job)) {
        revise(coordinator, current, job);
        return;
    }
    if (!current && !job)
        return;
    int64_t now = clock_now();
    if (current)
        jobs_end(coordinator, current, JOB_REPLACED, now);
    if (job)
        jobs_store(coordinator, pool_add_job(&coordinator->pool, job, now));
    mark_changed(coordinator, CHANGED_MINING);
}

void coordinator_post_job(struct coordinator *coordinator, const struct job *job,
                          struct reply_to to) {
    if (coordinator->pool.posted_count >= POSTED_JOBS_MAX) {
        reply_refuse(to, REFUSAL_UNAVAILABLE, "too many posted jobs are running");
        return;
    }
    if (!admit_write(coordinator, to))
        return;
    struct pool_job *added = pool_add_job(&coordinator->pool, job, clock_now());
    log_info("job %s is posted: %s at difficulty %s", job_id_text(added->job.id).text,
             job->algo->name, job->difficulty.decimal);
    jobs_store(coordinator, added);
    reply_after_commit(to, &(struct reply){REPLY_SAVED, added->job.id}, writer_of(coordinator));
    coordinator->newly_posted = job->algo;
    mark_changed(coordinator, CHANGED_POSTED_JOBS);
}

static struct pool_job *find_running(const struct coordinator *coordinator, int64_t id) {
    struct pool_job *job = pool_find_job(&coordinator->pool, id);
    return pool_is_running_posted(job) ? job : NULL;
}

static bool is_running(const struct coordinator *coordinator, int64_t id) {
    return find_running(coordinator, id) || scheduler_find_job(&coordinator->scheduler, id);
}

static void reply_when_stored(struct coordinator *coordinator, int64_t job, struct reply_to to) {
    if (admit_write(coordinator, to))
        reply_after_commit(to, &(struct reply){REPLY_SAVED, job}, writer_of(coordinator));
}

void coordinator_cancel_job(struct coordinator *coordinator, int64_t job, struct reply_to to) {
    if (!admit_write(coordinator, to))
        return;
    struct pool_job *running = find_running(coordinator, job);
    if (running)
        jobs_end(coordinator, running, JOB_CANCELLED, clock_now());
    struct scheduled_job *factoring = scheduler_find_job(&coordinator->scheduler, job);
    if (factoring)
        factoring_end(coordinator, factoring, JOB_CANCELLED);
    reply_when_stored(coordinator, job, to);
}

void coordinator_await_job(struct coordinator *coordinator, int64_t job, double seconds,
                           struct reply_to to) {
    if (!is_running(coordinator, job)) {
        reply_when_stored(coordinator, job, to);
        return;
    }
    struct job_waiter *waiter = allocate(sizeof *waiter);
    *waiter = (struct job_waiter){job, to, clock_steady() + seconds};
    TAILQ_INSERT_TAIL(&coordinator->job_waiters, waiter, link);
}

void jobs_review_waiters(void *context) {
    struct coordinator *coordinator = context;
    double now = clock_steady();
    for (struct job_waiter *waiter = TAILQ_FIRST(&coordinator->job_waiters), *next; waiter;
         waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (!coordinator->stopping && now < waiter->deadline &&
            is_running(coordinator, waiter->job))
            continue;
        TAILQ_REMOVE(&coordinator->job_waiters, waiter, link);
        reply_when_stored(coordinator, waiter->job, waiter->to);
        free(waiter);
    }
}
