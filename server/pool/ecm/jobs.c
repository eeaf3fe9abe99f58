// The life of a job.
#include <search.h>
#include <stdlib.h>

#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

void scheduler_init(struct ecm_scheduler *scheduler, const struct pool_rules *rules,
                    void (*dropped)(void *context, int64_t batch), void *context) {
    *scheduler = (struct ecm_scheduler){.rules = rules, .dropped = dropped, .context = context};
    TAILQ_INIT(&scheduler->jobs);
    TAILQ_INIT(&scheduler->batches);
}

static void free_job(struct ecm_scheduler *scheduler, struct scheduled_job *job) {
    tdelete(job, &scheduler->jobs_by_id, compare_by_id);
    for (uint32_t i = 0; i < job->number_count; i++) {
        scheduler->curve_count -= job->numbers[i].plan.curves;
        curves_destroy(&job->numbers[i].curves);
        mpz_clear(job->numbers[i].modulus);
        parts_destroy(&job->numbers[i].parts);
    }
    free(job->numbers);
    free(job);
}

void scheduler_destroy(struct ecm_scheduler *scheduler) {
    for (struct scheduled_batch *batch = TAILQ_FIRST(&scheduler->batches), *next; batch;
         batch = next) {
        next = TAILQ_NEXT(batch, link);
        free(batch->leases);
        free(batch);
    }
    for (struct scheduled_job *job = TAILQ_FIRST(&scheduler->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        free_job(scheduler, job);
    }
    for (size_t i = 0; i < scheduler->worker_count; i++) {
        if (scheduler->workers[i])
            free(scheduler->workers[i]->declines);
        free(scheduler->workers[i]);
    }
    free(scheduler->workers);
    free(scheduler->disputes);
}

struct scheduled_job *scheduler_add_job(struct ecm_scheduler *scheduler,
                                        const struct ecm_job *record, uint32_t number_count) {
    struct scheduled_job *job = allocate(sizeof *job);
    job->record = *record;
    job->demand.within = &scheduler->demand;
    require(tsearch(job, &scheduler->jobs_by_id, compare_by_id), "out of memory");
    job->number_count = number_count;
    job->numbers = allocate(number_count * sizeof *job->numbers);
    for (uint32_t i = 0; i < number_count; i++) {
        job->numbers[i].job = job;
        mpz_init(job->numbers[i].modulus);
    }
    scheduler_enqueue(scheduler, job);
    scheduler->job_count++;
    return job;
}

// Returns whether the batch had leases of the numbers from `first` up to `past`, and of no other.
static bool detach(struct scheduled_batch *batch, const struct scheduled_number *first,
                   const struct scheduled_number *past) {
    bool any = false, others = false;
    for (struct curve_lease *lease = batch->leases; lease < batch->leases + batch->lease_count;
         lease++) {
        if (lease->number && lease->number->job == first->job && lease->number >= first &&
            lease->number < past) {
            lease->number = NULL;
            any = true;
        }
        others |= lease->number != NULL;
    }
    return any && !others;
}

static void end_leases(struct ecm_scheduler *scheduler, const struct scheduled_number *first,
                       uint32_t count) {
    for (struct scheduled_batch *batch = TAILQ_FIRST(&scheduler->batches), *next; batch;
         batch = next) {
        next = TAILQ_NEXT(batch, link);
        if (detach(batch, first, first + count))
            scheduler_drop(scheduler, batch);
    }
}

void scheduler_set_plan(struct ecm_scheduler *scheduler, struct scheduled_number *number,
                        const struct curve_plan *plan, const mpz_t modulus) {
    struct scheduled_job *job = number->job;
    if (number->leased)
        end_leases(scheduler, number, 1);
    curves_destroy(&number->curves);
    curves_init(&number->curves, &job->record, (uint32_t)(number - job->numbers), plan,
                &job->demand);
    scheduler->curve_count += plan->curves;
    scheduler->curve_count -= number->plan.curves;
    number->plan = *plan;
    mpz_set(number->modulus, modulus);
    number->leased = number->outdated = false;
    job->busy.began = 0;
}

static bool odd_part_is_composite(const struct parts *parts) {
    uint32_t primes = 0; // At least.
    for (const struct number_part *part = parts->all; part < parts->all + parts->count; part++)
        if (mpz_odd_p(part->value))
            primes += part->power + (part->primality != PRIMALITY_PRIME);
    return primes > 1;
}

void scheduler_plan_first(struct ecm_scheduler *scheduler, struct scheduled_number *number,
                          const mpz_t value) {
    const struct ecm_job_terms *terms = &number->job->record.terms;
    mpz_t odd;
    mpz_init(odd);
    mpz_tdiv_q_2exp(odd, value, mpz_scan1(value, 0));
    bool needs_curves =
        mpz_sizeinbase(odd, 2) >= NUMBER_BITS_MIN && odd_part_is_composite(&number->parts);
    struct curve_plan plan = {terms->bounds, terms->first_sigma, needs_curves ? terms->curves : 0,
                              .wanted = terms->curves};
    scheduler_set_plan(scheduler, number, &plan, odd);
    number->outdated = terms->search;
    mpz_clear(odd);
}

void scheduler_remove_job(struct ecm_scheduler *scheduler, struct scheduled_job *job) {
    end_leases(scheduler, job->numbers, job->number_count);
    scheduler_end_disputes(scheduler, job->record.id);
    TAILQ_REMOVE(&scheduler->jobs, job, link);
    scheduler->job_count--;
    free_job(scheduler, job);
}

struct scheduled_job *scheduler_find_job(const struct ecm_scheduler *scheduler, int64_t id) {
    struct scheduled_job *const *found = tfind(&id, &scheduler->jobs_by_id, compare_by_id);
    return found ? *found : NULL;
}

struct scheduled_number *scheduler_find_number(const struct ecm_scheduler *scheduler,
                                               struct curve_name name, uint32_t *index) {
    struct scheduled_job *job = scheduler_find_job(scheduler, name.job);
    if (!job || name.number >= job->number_count)
        return NULL;
    struct scheduled_number *number = &job->numbers[name.number];
    *index = name.sigma - number->plan.first_sigma;
    return *index < number->plan.curves ? number : NULL;
}

bool scheduler_has_enough(const struct scheduled_number *number) {
    const struct parts *parts = &number->parts;
    enum ecm_job_stop stop = number->job->record.terms.stop;
    return (stop == ECM_STOP_FIRST && parts_are_split(parts)) ||
           (stop == ECM_STOP_FACTORED && parts_count(parts, PRIMALITY_PRIME) == parts->count);
}

static void stop_if_enough(struct scheduled_number *number) {
    if (scheduler_has_enough(number))
        curves_stop(&number->curves);
}

void scheduler_take_parts(struct scheduled_number *number) {
    number->job->untested += parts_count(&number->parts, PRIMALITY_UNTESTED);
    stop_if_enough(number);
}

bool scheduler_split(struct scheduled_number *number, const mpz_t divisor) {
    size_t before = parts_count(&number->parts, PRIMALITY_UNTESTED);
    if (!parts_refine(&number->parts, divisor))
        return false;
    number->job->untested += parts_count(&number->parts, PRIMALITY_UNTESTED) - before;
    number->parts_changed = true;
    number->outdated = number->job->record.terms.search;
    stop_if_enough(number);
    return true;
}

void scheduler_set_primality(struct scheduled_number *number, const mpz_t value, bool prime) {
    struct number_part *part = parts_find(&number->parts, value);
    if (!part || part->primality != PRIMALITY_UNTESTED)
        return;
    part->primality = prime ? PRIMALITY_PRIME : PRIMALITY_COMPOSITE;
    number->job->untested--;
    stop_if_enough(number);
}

bool scheduler_may_wait(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                        int64_t now) {
    return now - job->last_result <= scheduler_lease_time(scheduler) + job->longest_batch;
}

bool scheduler_has_taker(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                         int64_t now) {
    for (uint32_t worker = 1; worker < scheduler->worker_count; worker++)
        if (scheduler_is_present(scheduler, scheduler->workers[worker], now) &&
            scheduler_first_number(scheduler->workers[worker], worker, job))
            return true;
    return false;
}

// A search ends a number by giving it a plan with no curves.
static bool is_searching(const struct scheduled_job *job) {
    for (uint32_t i = 0; job->record.terms.search && i < job->number_count; i++)
        if (job->numbers[i].plan.curves > 0 || job->numbers[i].outdated)
            return true;
    return false;
}

// Checks are waited for while somebody is there to make them. But a slow checker must not hold up a
// quick farm.
bool scheduler_is_done(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                       int64_t now) {
    if (job->demand.open > 0 || job->untested > 0 || is_searching(job))
        return false;
    if (scheduler_may_wait(scheduler, job, now) &&
        (job->demand.held > 0 || scheduler_has_taker(scheduler, job, now)))
        return false;
    return !scheduler_is_disputed(scheduler, job);
}
