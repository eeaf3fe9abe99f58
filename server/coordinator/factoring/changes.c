// Storing what the scheduler has changed in a running job.
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"

void factoring_store_number(struct coordinator *coordinator, struct scheduled_number *number) {
    struct curve_name name = curve_name_of(number, 0);
    if (number->parts_changed)
        store_ecm_parts(writer_of(coordinator), name, number->parts.all, number->parts.count);
    if (number->plan_changed)
        store_ecm_plan(writer_of(coordinator), name, &number->plan, number->modulus);
    number->parts_changed = number->plan_changed = false;
}

void factoring_store_decline(struct coordinator *coordinator, const struct scheduled_job *job,
                             uint32_t worker) {
    const char *reason = scheduler_declined(scheduler_worker(&coordinator->scheduler, worker), job);
    if (reason)
        store_ecm_decline(writer_of(coordinator), job->record.id, worker, reason);
}

// A decline is of bounds and a width, so it may cover curves that its worker was never given.
void factoring_store_job(struct coordinator *coordinator, struct scheduled_job *job, int64_t now) {
    const struct ecm_scheduler *scheduler = &coordinator->scheduler;
    for (uint32_t i = 0; i < job->number_count; i++)
        factoring_store_number(coordinator, &job->numbers[i]);
    for (uint32_t worker = 1; worker < scheduler->worker_count; worker++)
        if (scheduler_is_present(scheduler, scheduler->workers[worker], now))
            factoring_store_decline(coordinator, job, worker);
}
