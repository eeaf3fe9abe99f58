// How far a job has come, and how long it has left.
#include <math.h>

#include "common/clock.h"
#include "server/pool/ecm/scheduler.h"

// A curve that two workers hold counts for the first.
static uint32_t open_in(const struct scheduled_batch *batch, const struct scheduled_job *job) {
    uint32_t open = 0;
    for (size_t i = 0; batch->holding && i < batch->lease_count; i++) {
        struct curve_lease lease = batch->leases[i];
        if (!lease.number || lease.number->curves.sum != &job->demand)
            continue;
        const struct curve *curve = &lease.number->curves.all[lease.first];
        for (const struct curve *past = curve + lease.count; curve < past; curve++)
            open +=
                !curve->author.worker && curve->holders[!curve->holders[0]] == batch->record.worker;
    }
    return open;
}

struct ecm_progress scheduler_progress(const struct ecm_scheduler *scheduler,
                                       const struct scheduled_job *job, int64_t now) {
    double left = job->demand.open, longest = 0;
    const struct scheduled_batch *batch;
    TAILQ_FOREACH (batch, &scheduler->batches, link) {
        uint32_t open = batch->done > 0 ? open_in(batch, job) : 0;
        left -= open * batch->done;
        longest = open ? fmax(longest, batch->seconds_left) : longest;
    }
    double made = job->busy.began ? job->busy.open - left : 0;
    double seconds = (double)(now - job->busy.began) / MICROSECONDS;
    double total = 0;
    for (uint32_t i = 0; i < job->number_count; i++) {
        const struct scheduled_number *number = &job->numbers[i];
        const struct curve_plan *plan = &number->plan;
        total += plan->curves ? plan->wanted : 0;
        if (plan->curves && number->curves.sum)
            left += plan->wanted - plan->before - plan->curves; // Those of later plans.
    }
    return (struct ecm_progress){
        total > 0 ? 1 - fmax(left, 0) / total : 1,
        made > 0 ? fmax(seconds * left / made, longest) : NAN,
    };
}
