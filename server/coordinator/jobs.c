// Jobs coming and going: from the upstream, and from users.
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/coordinator/private.h"

struct job_waiter {
    int64_t job;
    struct caller caller;
    double deadline;
    TAILQ_ENTRY(job_waiter) link;
};

void jobs_store(struct coordinator *coordinator, const struct pool_job *job) {
    store_job(coordinator->writer, &job->job, spans_progress(&job->spans));
}

void jobs_end(struct coordinator *coordinator, struct pool_job *job, enum job_state state,
              int64_t now) {
    pool_end_job(&coordinator->pool, job, state, now);
    jobs_store(coordinator, job);
    if (!job_is_posted(&job->job))
        return;
    log_info("job %s is %s", job_id_text(job->job.id).text, job_state_names[state]);
    jobs_wake(coordinator, clock_steady());
    work_reconsider(coordinator);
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

void jobs_announce(struct coordinator *coordinator, const struct job *job) {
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
    work_reconsider(coordinator);
    miners_notify(coordinator);
}

struct pending_post {
    struct caller caller;
    int64_t job;
};

static void finish_post(void *context, bool stored) {
    struct pending_post *pending = context;
    pending->caller.functions->posted(pending->caller.context, pending->job, stored);
    free(pending);
}

void jobs_answer_posted(struct coordinator *coordinator, struct caller caller, int64_t job) {
    struct pending_post *pending = allocate(sizeof *pending);
    *pending = (struct pending_post){caller, job};
    store_sync(coordinator->writer, finish_post, pending);
}

void coordinator_post_job(struct coordinator *coordinator, const struct job *job,
                          struct caller caller) {
    if (coordinator->pool.posted_count >= POSTED_JOBS_MAX) {
        caller.functions->unavailable(caller.context, "too many posted jobs are running");
        return;
    }
    if (!coordinator_admit(coordinator, caller))
        return;
    struct pool_job *added = pool_add_job(&coordinator->pool, job, clock_now());
    int64_t id = added->job.id;
    log_info("job %s is posted: %s at difficulty %s", job_id_text(id).text, job->algo->name,
             job->difficulty.decimal);
    jobs_store(coordinator, added);
    jobs_answer_posted(coordinator, caller, id);
    work_offer(coordinator, job->algo);
}

static struct pool_job *find_running(const struct coordinator *coordinator, int64_t id) {
    struct pool_job *job = pool_find_job(&coordinator->pool, id);
    return pool_is_running_posted(job) ? job : NULL;
}

static bool is_running(const struct coordinator *coordinator, int64_t id) {
    return find_running(coordinator, id) ||
           scheduler_find_job(&coordinator->factoring.scheduler, id);
}

static void answer_shown(struct caller caller, const void *data) {
    caller.functions->show_job(caller.context);
}

static void show_when_stored(struct coordinator *coordinator, struct caller caller) {
    if (coordinator_admit(coordinator, caller))
        coordinator_after_sync(coordinator, caller, answer_shown, "", 0);
}

void coordinator_cancel_job(struct coordinator *coordinator, int64_t job, struct caller caller) {
    if (!coordinator_admit(coordinator, caller))
        return;
    struct pool_job *running = find_running(coordinator, job);
    if (running)
        jobs_end(coordinator, running, JOB_CANCELLED, clock_now());
    struct scheduled_job *factoring = scheduler_find_job(&coordinator->factoring.scheduler, job);
    if (factoring)
        factoring_end(coordinator, factoring, JOB_CANCELLED);
    show_when_stored(coordinator, caller);
}

void coordinator_await_job(struct coordinator *coordinator, int64_t job, double seconds,
                           struct caller caller) {
    if (!is_running(coordinator, job)) {
        show_when_stored(coordinator, caller);
        return;
    }
    struct job_waiter *waiter = allocate(sizeof *waiter);
    *waiter =
        (struct job_waiter){.job = job, .caller = caller, .deadline = clock_steady() + seconds};
    TAILQ_INSERT_TAIL(&coordinator->job_waiters, waiter, link);
}

void jobs_wake(struct coordinator *coordinator, double by) {
    for (struct job_waiter *waiter = TAILQ_FIRST(&coordinator->job_waiters), *next; waiter;
         waiter = next) {
        next = TAILQ_NEXT(waiter, link);
        if (waiter->deadline > by && is_running(coordinator, waiter->job))
            continue;
        TAILQ_REMOVE(&coordinator->job_waiters, waiter, link);
        show_when_stored(coordinator, waiter->caller);
        free(waiter);
    }
}
