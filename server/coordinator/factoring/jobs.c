// Running jobs: moving searches on, and ending jobs.
#include <math.h>

#include "common/clock.h"
#include "common/log.h"
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"
#include "server/pool/ecm/search.h"

void factoring_advance(struct coordinator *coordinator, struct scheduled_job *job, int64_t now) {
    if (!ecm_search_advance(&coordinator->scheduler, job, now))
        return;
    factoring_store_job(coordinator, job, now);
    mark_changed(coordinator, CHANGED_POSTED_JOBS);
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
        factoring_advance(coordinator, job, now);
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
