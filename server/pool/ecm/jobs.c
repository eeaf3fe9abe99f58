// The life of a job.
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

void farm_init(struct farm *farm, const struct pool_rules *rules,
               void (*dropped)(void *context, int64_t batch), void *context) {
    *farm = (struct farm){.rules = rules, .dropped = dropped, .context = context};
    TAILQ_INIT(&farm->jobs);
    TAILQ_INIT(&farm->batches);
}

static void free_job(struct farm_job *job) {
    for (uint32_t i = 0; i < job->number_count; i++) {
        mpz_clear(job->numbers[i].value);
        parts_destroy(&job->numbers[i].parts);
    }
    free(job->curves);
    free(job->numbers);
    free(job);
}

void farm_destroy(struct farm *farm) {
    for (struct farm_batch *batch = TAILQ_FIRST(&farm->batches), *next; batch; batch = next) {
        next = TAILQ_NEXT(batch, link);
        free(batch->leases);
        free(batch);
    }
    for (struct farm_job *job = TAILQ_FIRST(&farm->jobs), *next; job; job = next) {
        next = TAILQ_NEXT(job, link);
        free_job(job);
    }
    for (size_t i = 0; i < farm->hand_count; i++)
        free(farm->hands[i]);
    free(farm->hands);
    free(farm->disputes);
}

struct farm_job *farm_add_job(struct farm *farm, const struct ecm_job *record,
                              uint32_t number_count) {
    struct farm_job *job = allocate(sizeof *job);
    job->record = *record;
    job->number_count = number_count;
    job->numbers = allocate(number_count * sizeof *job->numbers);
    size_t each = record->terms.curves;
    job->curves = allocate(number_count * each * sizeof *job->curves);
    for (uint32_t i = 0; i < number_count; i++) {
        job->numbers[i].job = job;
        mpz_init(job->numbers[i].value);
        curves_init(&job->numbers[i].curves, record, i, &job->curves[i * each], &job->wants);
    }
    struct farm_job *before = TAILQ_LAST(&farm->jobs, farm_jobs);
    while (before && before->record.terms.priority < record->terms.priority)
        before = TAILQ_PREV(before, farm_jobs, link);
    if (before)
        TAILQ_INSERT_AFTER(&farm->jobs, before, job, link);
    else
        TAILQ_INSERT_HEAD(&farm->jobs, job, link);
    farm->job_count++;
    farm->curve_count += number_count * record->terms.curves;
    return job;
}

// Returns whether the batch had leases of the job, and of no other.
static bool disown(struct farm_batch *batch, const struct farm_job *job) {
    bool any = false, others = false;
    for (struct farm_lease *lease = batch->leases; lease < batch->leases + batch->lease_count;
         lease++) {
        if (lease->number && lease->number->job == job) {
            lease->number = NULL;
            any = true;
        }
        others |= lease->number != NULL;
    }
    return any && !others;
}

void farm_remove_job(struct farm *farm, struct farm_job *job) {
    for (struct farm_batch *batch = TAILQ_FIRST(&farm->batches), *next; batch; batch = next) {
        next = TAILQ_NEXT(batch, link);
        if (disown(batch, job))
            farm_drop(farm, batch);
    }
    farm_end_disputes(farm, job->record.id);
    TAILQ_REMOVE(&farm->jobs, job, link);
    farm->job_count--;
    farm->curve_count -= job->number_count * job->record.terms.curves;
    free_job(job);
}

struct farm_job *farm_find_job(const struct farm *farm, int64_t id) {
    struct farm_job *job = TAILQ_FIRST(&farm->jobs);
    while (job && job->record.id != id)
        job = TAILQ_NEXT(job, link);
    return job;
}

struct farm_number *farm_find_number(const struct farm *farm, struct curve_name name,
                                     uint32_t *index) {
    struct farm_job *job = farm_find_job(farm, name.job);
    if (!job || name.number >= job->number_count)
        return NULL;
    *index = name.sigma - job->record.terms.first_sigma;
    return *index < job->record.terms.curves ? &job->numbers[name.number] : NULL;
}

struct curve_name farm_name(const struct farm_number *number, uint32_t index) {
    const struct farm_job *job = number->job;
    return (struct curve_name){job->record.id, (uint32_t)(number - job->numbers),
                               job->record.terms.first_sigma + index};
}

static void stop_if_enough(struct farm_number *number) {
    const struct parts *parts = &number->parts;
    enum order_stop stop = number->job->record.terms.stop;
    if ((stop == ORDER_STOP_FIRST && parts_are_split(parts)) ||
        (stop == ORDER_STOP_FACTORED && parts_count(parts, PRIMALITY_PRIME) == parts->count))
        curves_stop(&number->curves);
}

void farm_take_parts(struct farm_number *number) {
    number->job->untested += parts_count(&number->parts, PRIMALITY_UNTESTED);
    stop_if_enough(number);
}

bool farm_split(struct farm_number *number, const mpz_t divisor) {
    size_t before = parts_count(&number->parts, PRIMALITY_UNTESTED);
    if (!parts_refine(&number->parts, divisor))
        return false;
    number->job->untested += parts_count(&number->parts, PRIMALITY_UNTESTED) - before;
    stop_if_enough(number);
    return true;
}

void farm_grade(struct farm_number *number, const mpz_t value, bool prime) {
    struct number_part *part = parts_find(&number->parts, value);
    if (!part || part->primality != PRIMALITY_UNTESTED)
        return;
    part->primality = prime ? PRIMALITY_PRIME : PRIMALITY_COMPOSITE;
    number->job->untested--;
    stop_if_enough(number);
}

static bool has_a_checker(const struct farm *farm, const struct farm_job *job, int64_t now) {
    for (uint32_t worker = 1; worker < farm->hand_count; worker++) {
        const struct hand *hand = farm->hands[worker];
        if (hand && hand->heard && now - hand->heard <= farm_term(farm) &&
            hand_first_number(hand, worker, job))
            return true;
    }
    return false;
}

// Checks are waited for while somebody is there to make them. But a slow checker must not hold up a
// quick farm, so the wait is no longer than a term and one batch.
bool farm_is_done(const struct farm *farm, const struct farm_job *job, int64_t now) {
    if (job->wants.open > 0 || job->untested > 0)
        return false;
    bool patient = now - job->last_result <= farm_term(farm) + job->longest_batch;
    if (patient && (job->wants.held > 0 || has_a_checker(farm, job, now)))
        return false;
    return !farm_is_disputed(farm, job);
}

// A curve that two workers hold counts for the first.
static uint32_t open_in(const struct farm_batch *batch, const struct farm_job *job) {
    uint32_t open = 0;
    for (size_t i = 0; batch->holding && i < batch->lease_count; i++) {
        struct farm_lease lease = batch->leases[i];
        if (!lease.number || lease.number->curves.sum != &job->wants)
            continue;
        const struct curve *curve = &lease.number->curves.all[lease.first];
        for (const struct curve *past = curve + lease.count; curve < past; curve++)
            open +=
                !curve->author.worker && curve->holders[!curve->holders[0]] == batch->record.worker;
    }
    return open;
}

struct outlook farm_outlook(const struct farm *farm, const struct farm_job *job, int64_t now) {
    double left = job->wants.open, longest = 0;
    const struct farm_batch *batch;
    TAILQ_FOREACH (batch, &farm->batches, link) {
        uint32_t open = batch->done > 0 ? open_in(batch, job) : 0;
        left -= open * batch->done;
        longest = open ? fmax(longest, batch->seconds_left) : longest;
    }
    double made = job->spell.began ? job->spell.open - left : 0;
    double seconds = (double)(now - job->spell.began) / MICROSECONDS;
    return (struct outlook){
        1 - fmax(left, 0) / (job->number_count * job->record.terms.curves),
        made > 0 ? fmax(seconds * left / made, longest) : NAN,
    };
}
