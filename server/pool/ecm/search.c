#include "server/pool/ecm/search.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "proto/ecm/effort.h"

// What a plan may have, however many curves the other jobs keep in memory.
enum { PLAN_CURVES_LEAST = 256 };

// What a number's next curves are to look for, and in which of its parts.
struct search_aim {
    struct scheduled_number *number;
    uint32_t digits; // 0 if the number needs no more curves.
    mpz_t modulus;
};

// The size of factor to look for next in this part, or 0 for none.
static uint32_t next_digits(const struct number_part *part, const struct ecm_job_terms *terms) {
    if (part->primality == PRIMALITY_PRIME)
        return 0;
    uint32_t half = (number_digits(part->value) + 1) / 2; // Its least prime has at most so many.
    uint32_t limit = terms->digits ? terms->digits : EFFORT_DIGITS_MAX;
    if (terms->digits && part->done_digits >= limit && half > limit)
        return 0;
    uint32_t next = roundup(MIN(part->done_digits + 1, half), SEARCH_STEP_DIGITS);
    return MAX(MIN(next, limit), EFFORT_DIGITS_MIN);
}

// Aims at the least size that any part needs, in the product of the parts that need it. The caller
// clears the modulus.
static void take_aim(struct search_aim *aim, struct scheduled_number *number) {
    *aim = (struct search_aim){number};
    mpz_init_set_ui(aim->modulus, 1);
    if (scheduler_has_enough(number))
        return;
    const struct parts *parts = &number->parts;
    for (const struct number_part *part = parts->all; part < parts->all + parts->count; part++) {
        uint32_t digits = next_digits(part, &number->job->record.terms);
        if (digits && (!aim->digits || digits < aim->digits)) {
            aim->digits = digits;
            mpz_set(aim->modulus, part->value);
        } else if (digits && digits == aim->digits) {
            mpz_mul(aim->modulus, aim->modulus, part->value);
        }
    }
}

// Of the curves for the number's present size.
static uint32_t curves_done(const struct scheduled_number *number) {
    return number->plan.before + number->curves.counts.done;
}

// A composite that a curve has found goes back to the least size. If that is the size which found
// it, the size is run again, until its curves find nothing more.
static bool repeats_its_size(const struct scheduled_number *number) {
    return number->plan.digits == EFFORT_DIGITS_MIN &&
           (number->outdated || number->curves.counts.whole > 0);
}

// If the plan's size is finished, credits it to the parts on which it was run, except those that
// have been sent back to a smaller size.
static void credit_size(struct scheduled_number *number) {
    const struct curve_plan *plan = &number->plan;
    if (!plan->curves || curves_done(number) < plan->wanted || repeats_its_size(number))
        return;
    const struct parts *parts = &number->parts;
    for (struct number_part *part = parts->all; part < parts->all + parts->count; part++) {
        if (part->done_digits >= plan->digits || !mpz_divisible_p(number->modulus, part->value) ||
            next_digits(part, &number->job->record.terms) < plan->digits)
            continue;
        part->done_digits = plan->digits;
        number->parts_changed = true;
    }
}

// Curves that workers hold are waited for, as they count towards the size, and may find more.
static bool needs_a_plan(const struct scheduled_number *number, bool may_wait) {
    const struct curves *curves = &number->curves;
    return (number->outdated || (curves->count > 0 && curves->demand.open == 0)) &&
           !(may_wait && curves->sum && curves->demand.held > 0) &&
           parts_count(&number->parts, PRIMALITY_UNTESTED) == 0;
}

static bool continues_its_size(const struct search_aim *aim) {
    const struct scheduled_number *number = aim->number;
    return aim->digits == number->plan.digits && curves_done(number) > 0 &&
           curves_done(number) < number->plan.wanted && !repeats_its_size(number);
}

// The first sigma that no worker has had for this number. After the last comes the first.
static uint32_t fresh_sigma(const struct scheduled_number *number) {
    bool used = number->leased || number->curves.counts.done > 0;
    uint32_t sigma = number->plan.first_sigma + (used ? number->plan.curves : 0);
    return sigma > SIGMA_MAX ? SIGMA_MIN : sigma;
}

// Curves take memory until their plan is replaced, so a size with very many takes several plans.
static uint32_t most_curves(const struct ecm_scheduler *scheduler,
                            const struct scheduled_number *number) {
    size_t others = MIN(scheduler->curve_count - number->plan.curves, SCHEDULER_CURVES_MAX);
    size_t most =
        MIN(ECM_JOB_CURVES_MAX / number->job->number_count, SCHEDULER_CURVES_MAX - others);
    return (uint32_t)MAX(most, PLAN_CURVES_LEAST);
}

// `effort` is for a new size. Without one, the number goes on with its present size, or ends.
static void replace_plan(struct ecm_scheduler *scheduler, const struct search_aim *aim,
                         const struct effort *effort) {
    struct scheduled_number *number = aim->number;
    struct curve_plan plan = number->plan;
    plan.before = curves_done(number);
    if (effort)
        plan = (struct curve_plan){effort->bounds, .digits = aim->digits,
                                   .wanted = (uint32_t)effort->curves};
    plan.first_sigma = fresh_sigma(number);
    plan.curves = aim->digits ? plan.wanted - plan.before : 0;
    plan.curves = MIN(plan.curves, most_curves(scheduler, number));
    plan.curves = MIN(plan.curves, SIGMA_MAX - plan.first_sigma + 1);
    scheduler_set_plan(scheduler, number, &plan, aim->modulus);
    number->plan_changed = true;
}

static size_t width_of(const struct search_aim *aim) {
    return ecm_width_index(mpz_sizeinbase(aim->modulus, 2));
}

static int compare_aims(const void *left, const void *right) {
    const struct search_aim *a = left, *b = right;
    return a->digits != b->digits ? (int)a->digits - (int)b->digits
                                  : (int)width_of(a) - (int)width_of(b);
}

// Numbers that begin the same size in the same width get the same bounds, so that they can share
// batches. Each is planned for its share of the farm.
static void begin_sizes(struct ecm_scheduler *scheduler, struct search_aim *aims, size_t count,
                        int64_t now) {
    qsort(aims, count, sizeof *aims, compare_aims);
    for (size_t first = 0, past; first < count; first = past) {
        for (past = first + 1; past < count && compare_aims(&aims[first], &aims[past]) == 0;)
            past++;
        uint64_t capacity =
            scheduler_farm_capacity(scheduler, mpz_sizeinbase(aims[first].modulus, 2), now);
        struct effort effort = effort_for(aims[first].digits, MAX(capacity / (past - first), 1));
        for (size_t i = first; i < past; i++)
            replace_plan(scheduler, &aims[i], &effort);
    }
}

// Replaces the plans that need it, of the numbers whose next size is at most `most_digits`.
static void replace_plans(struct ecm_scheduler *scheduler, struct scheduled_job *job,
                          uint32_t most_digits, int64_t now) {
    bool may_wait = scheduler_may_wait(scheduler, job, now);
    struct search_aim *aims = allocate(job->number_count * sizeof *aims);
    size_t count = 0;
    for (uint32_t i = 0; i < job->number_count; i++) {
        if (!needs_a_plan(&job->numbers[i], may_wait))
            continue;
        struct search_aim *aim = &aims[count];
        credit_size(&job->numbers[i]);
        take_aim(aim, &job->numbers[i]);
        if (!aim->digits || continues_its_size(aim))
            replace_plan(scheduler, aim, NULL);
        else if (aim->digits <= most_digits)
            count++;
        if (aim == &aims[count])
            mpz_clear(aim->modulus);
    }
    begin_sizes(scheduler, aims, count, now);
    for (size_t i = 0; i < count; i++)
        mpz_clear(aims[i].modulus);
    free(aims);
}

static uint32_t largest_size(const struct scheduled_job *job) {
    uint32_t digits = 0;
    for (uint32_t i = 0; i < job->number_count; i++)
        digits = MAX(digits, job->numbers[i].plan.digits);
    return digits;
}

// Whether the job's other numbers are worth waiting for. Those that nobody will take are not.
static bool is_being_served(const struct ecm_scheduler *scheduler, const struct scheduled_job *job,
                            int64_t now) {
    return scheduler_may_wait(scheduler, job, now) &&
           (job->demand.held > 0 ||
            (job->demand.open > 0 && scheduler_has_taker(scheduler, job, now)));
}

static bool any_needs_a_plan(const struct scheduled_job *job, bool may_wait) {
    for (uint32_t i = 0; i < job->number_count; i++)
        if (needs_a_plan(&job->numbers[i], may_wait))
            return true;
    return false;
}

// A number may catch up with the others at any time. They go on to a larger size together, so that
// their curves fill the same batches.
bool ecm_search_advance(struct ecm_scheduler *scheduler, struct scheduled_job *job, int64_t now) {
    if (!job->record.terms.search ||
        !any_needs_a_plan(job, scheduler_may_wait(scheduler, job, now)) ||
        scheduler_is_disputed(scheduler, job))
        return false;
    replace_plans(scheduler, job, largest_size(job), now);
    if (job->untested == 0 && !is_being_served(scheduler, job, now))
        replace_plans(scheduler, job, EFFORT_DIGITS_MAX, now);
    bool changed = false;
    for (uint32_t i = 0; i < job->number_count; i++)
        changed |= job->numbers[i].parts_changed || job->numbers[i].plan_changed;
    return changed;
}

// While under half of the curves find all the primes, many others tell them apart. One such result
// may also be a fault, or the curve 3:2^26, whose point has order 8 for every number.
void ecm_search_take_whole(struct scheduled_number *number) {
    struct curve_counts counts = number->curves.counts;
    if (number->job->record.terms.search && counts.whole >= 2 && 2 * counts.whole > counts.done)
        scheduler_split(number, number->modulus);
}

void ecm_search_reconsider(struct scheduled_job *job) {
    for (uint32_t i = 0; job->record.terms.search && i < job->number_count; i++) {
        struct scheduled_number *number = &job->numbers[i];
        number->outdated |= number->plan.curves > 0 && !number->leased && curves_done(number) == 0;
    }
}

void ecm_search_restore(struct scheduled_job *job) {
    for (uint32_t i = 0; job->record.terms.search && i < job->number_count; i++) {
        struct scheduled_number *number = &job->numbers[i];
        struct search_aim aim;
        take_aim(&aim, number);
        number->outdated = mpz_cmp(aim.modulus, number->modulus) != 0 ||
                           aim.digits != (number->plan.curves ? number->plan.digits : 0) ||
                           parts_count(&number->parts, PRIMALITY_UNTESTED) > 0;
        mpz_clear(aim.modulus);
    }
}
