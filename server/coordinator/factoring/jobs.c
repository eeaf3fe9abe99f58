// Posting and ending factoring jobs.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"

struct posting {
    uv_work_t work;
    struct coordinator *coordinator;
    struct reply_to to;
    struct ecm_job_request request;
    bool too_late; // The server is stopping, so the job will be refused without evaluation.
    bool valid;
    struct error error;
    STAILQ_ENTRY(posting) link;
};

void factoring_store_parts(struct coordinator *coordinator, struct scheduled_number *number) {
    number->parts_changed = false;
    store_ecm_parts(writer_of(coordinator), curve_name_of(number, 0), number->parts.all,
                    number->parts.count);
}

static struct ecm_job describe(struct coordinator *coordinator, struct ecm_job_terms terms) {
    uint64_t random[2];
    random_fill(random, sizeof random);
    if (!terms.first_sigma)
        terms.first_sigma =
            SIGMA_MIN + (uint32_t)(random[0] % (SIGMA_MAX - SIGMA_MIN - terms.curves + 2));
    int64_t now = clock_now();
    return (struct ecm_job){
        .id = pool_next_job(&coordinator->pool, now),
        .created = now,
        .terms = terms,
        .check_millionths = (uint32_t)lround(coordinator->pool.rules.ecm_check_percent * 1e4),
        .salt = random[1],
    };
}

static void post(struct coordinator *coordinator, const struct ecm_job_request *request,
                 struct reply_to to) {
    struct ecm_job record = describe(coordinator, request->terms);
    struct scheduled_job *job =
        scheduler_add_job(&coordinator->scheduler, &record, (uint32_t)request->count);
    store_ecm_job(writer_of(coordinator), &record);
    for (size_t i = 0; i < request->count; i++) {
        struct scheduled_number *number = &job->numbers[i];
        mpz_set(number->value, request->numbers[i].value);
        parts_begin(&number->parts, number->value);
        scheduler_take_parts(number);
        store_ecm_number(writer_of(coordinator), curve_name_of(number, 0), &request->numbers[i]);
        factoring_store_parts(coordinator, number);
    }
    log_info("job %s is posted: ecm, %u curves at B1 = %" PRIu64 " on %zu number%s",
             job_id_text(record.id).text, record.terms.curves, record.terms.b1, request->count,
             request->count == 1 ? "" : "s");
    reply_after_commit(to, &(struct reply){REPLY_SAVED, record.id}, writer_of(coordinator));
    mark_changed(coordinator, CHANGED_POSTED_JOBS);
}

// Why the job cannot be started now, or NULL.
static const char *obstacle_to(const struct coordinator *coordinator,
                               const struct ecm_job_request *request) {
    if (coordinator->stopping)
        return "the server is stopping";
    if (coordinator->scheduler.job_count >= POSTED_JOBS_MAX)
        return "too many factoring jobs are running";
    if (coordinator->scheduler.curve_count + request->count * request->terms.curves >
        SCHEDULER_CURVES_MAX)
        return "the factoring jobs that are running have too many curves to add these";
    return NULL;
}

static void evaluate(uv_work_t *work) {
    struct posting *posting = CONTAINER_OF(work, struct posting, work);
    posting->valid =
        posting->too_late || ecm_job_request_evaluate(&posting->request, &posting->error);
}

static void finish_posting(uv_work_t *work, int status);

// Postings are evaluated one at a time, as each can take seconds on the threads that queries share.
static void evaluate_next(struct coordinator *coordinator) {
    struct posting *posting = STAILQ_FIRST(&coordinator->factoring->postings);
    if (!posting)
        return;
    posting->too_late = coordinator->stopping;
    uv_queue_work(coordinator->tick.loop, &posting->work, evaluate, finish_posting);
}

static void finish_posting(uv_work_t *work, int status) {
    struct posting *posting = CONTAINER_OF(work, struct posting, work);
    struct coordinator *coordinator = posting->coordinator;
    struct reply_to to = posting->to;
    STAILQ_REMOVE_HEAD(&coordinator->factoring->postings, link);
    evaluate_next(coordinator);
    const char *obstacle = obstacle_to(coordinator, &posting->request);
    if (!posting->valid)
        reply_refuse(to, REFUSAL_INVALID, posting->error.message);
    else if (obstacle)
        reply_refuse(to, REFUSAL_UNAVAILABLE, obstacle);
    else if (admit_write(coordinator, to))
        post(coordinator, &posting->request, to);
    ecm_job_request_destroy(&posting->request);
    free(posting);
}

void coordinator_post_ecm_job(struct coordinator *coordinator, struct ecm_job_request *request,
                              struct reply_to to) {
    struct posting *posting = allocate(sizeof *posting);
    *posting = (struct posting){.coordinator = coordinator, .to = to, .request = *request};
    STAILQ_INSERT_TAIL(&coordinator->factoring->postings, posting, link);
    if (posting == STAILQ_FIRST(&coordinator->factoring->postings))
        evaluate_next(coordinator);
}

void factoring_end(struct coordinator *coordinator, struct scheduled_job *job,
                   enum job_state state) {
    job->record.state = state;
    job->record.ended = clock_now();
    store_ecm_job(writer_of(coordinator), &job->record);
    log_info("job %s is %s", job_id_text(job->record.id).text, job_state_names[state]);
    scheduler_remove_job(&coordinator->scheduler, job);
    mark_changed(coordinator, CHANGED_POSTED_JOBS);
}

void factoring_review(void *context) {
    struct coordinator *coordinator = context;
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    int64_t now = clock_now();
    for (struct scheduled_job *job = TAILQ_FIRST(&scheduler->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        if (scheduler_is_done(scheduler, job, now))
            factoring_end(coordinator, job, JOB_DONE);
    }
    primality_resume(coordinator);
    recheck_resume(coordinator);
}

void factoring_tick(struct coordinator *coordinator) {
    // Results are refused while the disk is in trouble, so batches and checks must not time out
    // meanwhile.
    if (writer_trouble(writer_of(coordinator)))
        return;
    scheduler_expire(&coordinator->scheduler, clock_now());
    factoring_review(coordinator);
}

struct ecm_progress coordinator_ecm_progress(const struct coordinator *coordinator, int64_t job) {
    const struct ecm_scheduler *scheduler = &coordinator->scheduler;
    const struct scheduled_job *running = scheduler_find_job(scheduler, job);
    return running ? scheduler_progress(scheduler, running, clock_now())
                   : (struct ecm_progress){NAN, NAN};
}
