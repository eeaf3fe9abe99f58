// What each worker can run: its widths, its stage 2, and what it has declined.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

int64_t scheduler_lease_time(const struct ecm_scheduler *scheduler) {
    return llround(scheduler->rules->lease_seconds * MICROSECONDS);
}

struct ecm_worker *scheduler_worker(struct ecm_scheduler *scheduler, uint32_t worker) {
    size_t known = scheduler->worker_count;
    scheduler->workers = reserve(scheduler->workers, &scheduler->worker_count, worker + 1,
                                 sizeof(struct ecm_worker *));
    memset(&scheduler->workers[known], 0,
           (scheduler->worker_count - known) * sizeof(struct ecm_worker *));
    if (!scheduler->workers[worker])
        scheduler->workers[worker] = allocate(sizeof(struct ecm_worker));
    return scheduler->workers[worker];
}

void scheduler_note_process(struct ecm_worker *ecm_worker, uint64_t process) {
    if (process == ecm_worker->process)
        return;
    ecm_worker->process = process;
    ecm_worker->lacks_stage2 = false;
    ecm_worker->decline_count = 0;
}

bool scheduler_learn(struct ecm_worker *ecm_worker, const struct batch_request *request,
                     int64_t now) {
    size_t size = request->capacity_count * sizeof *request->capacities;
    bool lacks_stage2 = request->stage2 != ECM_STAGE2_VERSION;
    bool news = lacks_stage2 != ecm_worker->lacks_stage2 ||
                request->capacity_count != ecm_worker->capacity_count ||
                memcmp(ecm_worker->capacities, request->capacities, size) != 0;
    memcpy(ecm_worker->capacities, request->capacities, size);
    ecm_worker->capacity_count = request->capacity_count;
    ecm_worker->lacks_stage2 = lacks_stage2;
    ecm_worker->last_seen = now;
    return news;
}

bool scheduler_is_present(const struct ecm_scheduler *scheduler,
                          const struct ecm_worker *ecm_worker, int64_t now) {
    return ecm_worker && ecm_worker->last_seen &&
           now - ecm_worker->last_seen <= scheduler_lease_time(scheduler);
}

const struct batch_capacity *scheduler_capacity(const struct ecm_worker *ecm_worker, size_t bits) {
    static const struct batch_capacity any = {NUMBER_BITS_MAX, BATCH_CURVES_MAX};
    const struct batch_capacity *best = ecm_worker->capacity_count ? NULL : &any;
    for (const struct batch_capacity *capacity = ecm_worker->capacities;
         capacity < ecm_worker->capacities + ecm_worker->capacity_count; capacity++)
        if (capacity->bits >= bits && (!best || capacity->bits < best->bits))
            best = capacity;
    return best;
}

static const struct decline *find_decline(const struct ecm_worker *ecm_worker,
                                          struct ecm_bounds bounds, uint32_t bits) {
    for (size_t i = 0; i < ecm_worker->decline_count; i++)
        if (ecm_worker->declines[i].bits == bits &&
            bounds_are_same(ecm_worker->declines[i].bounds, bounds))
            return &ecm_worker->declines[i];
    return NULL;
}

const struct batch_capacity *scheduler_capacity_for(const struct ecm_worker *ecm_worker,
                                                    const struct scheduled_number *number) {
    struct ecm_bounds bounds = number->plan.bounds;
    if (number->outdated || (bounds.b2 && ecm_worker->lacks_stage2))
        return NULL;
    const struct batch_capacity *capacity =
        scheduler_capacity(ecm_worker, mpz_sizeinbase(number->modulus, 2));
    return capacity && !find_decline(ecm_worker, bounds, capacity->bits) ? capacity : NULL;
}

// Workers that have not yet given their capacities are taken to be like the others.
uint64_t scheduler_farm_capacity(const struct ecm_scheduler *scheduler, size_t bits, int64_t now) {
    uint64_t present = 0, known = 0, curves = 0;
    for (size_t i = 0; i < scheduler->worker_count; i++) {
        const struct ecm_worker *ecm_worker = scheduler->workers[i];
        if (!scheduler_is_present(scheduler, ecm_worker, now) || ecm_worker->lacks_stage2)
            continue;
        present++;
        if (ecm_worker->capacity_count == 0)
            continue;
        known++;
        const struct batch_capacity *capacity = scheduler_capacity(ecm_worker, bits);
        curves += capacity ? MIN(capacity->curves, BATCH_CURVES_MAX) : 0;
    }
    // With several workers, the checks take some of the room.
    double runs = present > 1 ? 1 + scheduler->rules->ecm_check_percent / 100 : 1;
    return known ? (uint64_t)((double)(curves * present) / (double)known / runs) : 0;
}

void scheduler_decline(struct ecm_scheduler *scheduler, const struct batch_record *batch,
                       const char *reason, int64_t now) {
    struct ecm_worker *ecm_worker = scheduler_worker(scheduler, batch->worker);
    ecm_worker->declines = reserve(ecm_worker->declines, &ecm_worker->decline_capacity,
                                   ecm_worker->decline_count + 1, sizeof *ecm_worker->declines);
    struct decline *decline = &ecm_worker->declines[ecm_worker->decline_count++];
    *decline = (struct decline){batch->bounds, batch->bits, now + DECLINE_SECONDS * MICROSECONDS};
    COPY_TEXT(decline->reason, reason);
}

void scheduler_expire_declines(struct ecm_scheduler *scheduler, int64_t now) {
    for (size_t i = 0; i < scheduler->worker_count; i++) {
        struct ecm_worker *ecm_worker = scheduler->workers[i];
        for (size_t at = ecm_worker ? ecm_worker->decline_count : 0; at-- > 0;)
            if (ecm_worker->declines[at].until <= now)
                ecm_worker->declines[at] = ecm_worker->declines[--ecm_worker->decline_count];
    }
}

static const char *reason_against(const struct ecm_worker *ecm_worker,
                                  const struct scheduled_number *number) {
    if (!number->curves.sum || number->curves.demand.open == 0)
        return NULL;
    if (number->plan.bounds.b2 && ecm_worker->lacks_stage2)
        return "it does not have this server's stage 2: give both the same release";
    const struct batch_capacity *capacity =
        scheduler_capacity(ecm_worker, mpz_sizeinbase(number->modulus, 2));
    const struct decline *decline =
        capacity ? find_decline(ecm_worker, number->plan.bounds, capacity->bits) : NULL;
    return decline ? decline->reason : NULL;
}

const char *scheduler_declined(const struct ecm_worker *ecm_worker,
                               const struct scheduled_job *job) {
    if (ecm_worker->decline_count == 0 && !ecm_worker->lacks_stage2)
        return NULL;
    const char *reason = NULL;
    for (uint32_t i = 0; !reason && i < job->number_count; i++)
        reason = reason_against(ecm_worker, &job->numbers[i]);
    return reason;
}
