// Posting a factoring job. Its numbers are evaluated, and their small factors found, off the loop.
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"
#include "server/pool/ecm/search.h"

struct posting {
    uv_work_t work;
    struct coordinator *coordinator;
    struct reply_to to;
    struct ecm_job_request request;
    struct parts *parts; // Of each number.
    bool too_late;       // The server is stopping, so the job will be refused without evaluation.
    bool valid;
    struct error error;
    STAILQ_ENTRY(posting) link;
};

static struct ecm_job describe(struct coordinator *coordinator, struct ecm_job_terms terms) {
    uint64_t random[2];
    random_fill(random, sizeof random);
    if (!terms.first_sigma)
        terms.first_sigma =
            SIGMA_MIN + (uint32_t)(random[0] % (SIGMA_MAX - SIGMA_MIN - MAX(terms.curves, 1) + 2));
    int64_t now = clock_now();
    return (struct ecm_job){
        .id = pool_next_job(&coordinator->pool, now),
        .created = now,
        .terms = terms,
        .check_millionths = (uint32_t)lround(coordinator->pool.rules.ecm_check_percent * 1e4),
        .salt = random[1],
    };
}

static void log_posting(const struct scheduled_job *job) {
    const struct ecm_job_terms *terms = &job->record.terms;
    char effort[96] = "a search";
    if (!terms->search)
        snprintf(effort, sizeof effort, "%u curves at B1 = %" PRIu64 " and B2 = %" PRIu64,
                 terms->curves, terms->bounds.b1, terms->bounds.b2);
    log_info("job %s is posted: ecm, %s on %u number%s", job_id_text(job->record.id).text, effort,
             job->number_count, job->number_count == 1 ? "" : "s");
}

// Takes the posting's parts.
static void post(struct coordinator *coordinator, struct posting *posting) {
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    const struct ecm_job_request *request = &posting->request;
    struct ecm_job record = describe(coordinator, request->terms);
    struct scheduled_job *job = scheduler_add_job(scheduler, &record, (uint32_t)request->count);
    store_ecm_job(writer_of(coordinator), &record);
    for (size_t i = 0; i < request->count; i++) {
        struct scheduled_number *number = &job->numbers[i];
        number->parts = posting->parts[i];
        posting->parts[i] = (struct parts){0};
        scheduler_plan_first(scheduler, number, request->numbers[i].value);
        scheduler_take_parts(number);
        number->parts_changed = number->plan_changed = true;
        store_ecm_number(writer_of(coordinator), curve_name_of(number, 0), &request->numbers[i]);
    }
    ecm_search_advance(scheduler, job, record.created);
    factoring_store_job(coordinator, job, record.created);
    log_posting(job);
    if (scheduler_is_done(scheduler, job, record.created))
        factoring_end(coordinator, job, JOB_DONE);
    reply_after_commit(posting->to, &(struct reply){REPLY_SAVED, record.id},
                       writer_of(coordinator));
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
    struct ecm_job_request *request = &posting->request;
    posting->valid = posting->too_late || ecm_job_request_evaluate(request, &posting->error);
    for (size_t i = 0; posting->valid && !posting->too_late && i < request->count; i++)
        parts_begin(&posting->parts[i], request->numbers[i].value, request->done_digits);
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
        post(coordinator, posting);
    for (size_t i = 0; i < posting->request.count; i++)
        parts_destroy(&posting->parts[i]);
    free(posting->parts);
    ecm_job_request_destroy(&posting->request);
    free(posting);
}

void coordinator_post_ecm_job(struct coordinator *coordinator, struct ecm_job_request *request,
                              struct reply_to to) {
    struct posting *posting = allocate(sizeof *posting);
    *posting = (struct posting){.coordinator = coordinator, .to = to, .request = *request};
    posting->parts = allocate(request->count * sizeof *posting->parts);
    STAILQ_INSERT_TAIL(&coordinator->factoring->postings, posting, link);
    if (posting == STAILQ_FIRST(&coordinator->factoring->postings))
        evaluate_next(coordinator);
}
