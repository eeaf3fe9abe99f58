#include "server/pool/ecm/curves.h"

#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"

// SplitMix64's last step.
static uint64_t scramble(uint64_t word) {
    word = (word ^ word >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    word = (word ^ word >> 27) * UINT64_C(0x94d049bb133111eb);
    return word ^ word >> 31;
}

bool curves_is_sampled(const struct curves *curves, uint32_t index) {
    return scramble(curves->seed + index) % 1000000 < curves->check_millionths;
}

static int runs_wanted(const struct curves *curves, uint32_t index) {
    const struct curve *curve = &curves->all[index];
    if (!curve->author.worker)
        return 1 + curves_is_sampled(curves, index);
    return !curve->checked && curves_is_sampled(curves, index);
}

static int runs_held(const struct curve *curve) {
    return (curve->holders[0] != 0) + (curve->holders[1] != 0);
}

static bool is_held_by(const struct curve *curve, uint32_t worker) {
    return curve->holders[0] == worker || curve->holders[1] == worker;
}

static void add_demand(struct curve_demand *sum, struct curve_demand demand, int sign) {
    for (; sum; sum = sum->within) {
        sum->open += (uint32_t)sign * demand.open;
        sum->unheld += (uint32_t)sign * demand.unheld;
        sum->held += (uint32_t)sign * demand.held;
    }
}

static void count(struct curves *curves, uint32_t index, int sign) {
    const struct curve *curve = &curves->all[index];
    int wanted = runs_wanted(curves, index), held = runs_held(curve);
    struct curve_demand demand = {!curve->author.worker, held < wanted, held && wanted};
    add_demand(&curves->demand, demand, sign);
    if (curves->sum)
        add_demand(curves->sum, demand, sign);
    curves->counts.done += (uint32_t)(sign * !demand.open);
    curves->counts.checked += (uint32_t)(sign * curve->checked);
    curves->counts.whole += (uint32_t)(sign * curve->whole);
}

// Every change comes through here, which keeps the counts true.
static void change(struct curves *curves, uint32_t index, struct curve curve) {
    count(curves, index, -1);
    curves->all[index] = curve;
    count(curves, index, 1);
    if (index < curves->exhausted.below &&
        curves_may_lease(curves, index, curves->exhausted.worker))
        curves->exhausted.below = index;
}

void curves_init(struct curves *curves, const struct ecm_job *job, uint32_t place,
                 const struct curve_plan *plan, struct curve_demand *sum) {
    *curves = (struct curves){
        .all = allocate(plan->curves * sizeof *curves->all),
        .count = plan->curves,
        .check_millionths = job->check_millionths,
        .seed = scramble(job->salt + place) + (plan->first_sigma - job->terms.first_sigma),
        .sum = sum,
    };
    curves->demand = (struct curve_demand){.open = curves->count, .unheld = curves->count};
    add_demand(sum, curves->demand, 1);
}

void curves_stop(struct curves *curves) {
    if (curves->sum)
        add_demand(curves->sum, curves->demand, -1);
    curves->sum = NULL;
}

void curves_destroy(struct curves *curves) {
    curves_stop(curves);
    free(curves->all);
}

bool curves_want(const struct curves *curves, uint32_t index, uint32_t worker) {
    const struct curve *curve = &curves->all[index];
    return curves->sum && runs_wanted(curves, index) > 0 && curve->author.worker != worker;
}

bool curves_may_lease(const struct curves *curves, uint32_t index, uint32_t worker) {
    const struct curve *curve = &curves->all[index];
    return curves_want(curves, index, worker) && runs_held(curve) < runs_wanted(curves, index) &&
           !is_held_by(curve, worker);
}

bool curves_may_take_over(const struct curves *curves, uint32_t index, uint32_t worker,
                          uint32_t holder) {
    const struct curve *curve = &curves->all[index];
    return curves_want(curves, index, worker) && runs_held(curve) <= runs_wanted(curves, index) &&
           is_held_by(curve, holder) && !is_held_by(curve, worker);
}

uint32_t curves_next(struct curves *curves, uint32_t index, uint32_t worker) {
    if (!curves->sum || curves->demand.unheld == 0)
        return curves->count;
    uint32_t known = worker == curves->exhausted.worker ? curves->exhausted.below : 0;
    uint32_t next = MAX(index, known);
    while (next < curves->count && !curves_may_lease(curves, next, worker))
        next++;
    if (index <= known && next > curves->exhausted.below) {
        curves->exhausted.worker = worker;
        curves->exhausted.below = next;
    }
    return next;
}

static void replace_holder(struct curves *curves, uint32_t index, uint32_t from, uint32_t to) {
    struct curve curve = curves->all[index];
    curve.holders[curve.holders[0] != from] = to;
    change(curves, index, curve);
}

void curves_hold(struct curves *curves, uint32_t index, uint32_t worker) {
    if (curves_may_lease(curves, index, worker))
        replace_holder(curves, index, 0, worker);
}

void curves_release(struct curves *curves, uint32_t index, uint32_t worker) {
    if (is_held_by(&curves->all[index], worker))
        replace_holder(curves, index, worker, 0);
}

enum result_status curves_add_result(struct curves *curves, uint32_t index,
                                     struct result_digest digest, bool whole) {
    curves_release(curves, index, digest.worker);
    struct curve curve = curves->all[index];
    if (!curve.author.worker) {
        curves_restore(curves, index, &(struct curve_record){.author = digest, .whole = whole});
        return RESULT_FIRST;
    }
    if (curve.author.digest != digest.digest)
        return RESULT_DIFFERS;
    if (curve.checked || curve.author.worker == digest.worker)
        return RESULT_REPEATED;
    curve.checked = true;
    change(curves, index, curve);
    return RESULT_AGREES;
}

void curves_restore(struct curves *curves, uint32_t index, const struct curve_record *record) {
    struct curve curve = curves->all[index];
    curve.author = record->author;
    curve.checked = record->checked;
    curve.whole = record->whole;
    change(curves, index, curve);
}

static bool rests_on(const struct curve *curve, uint32_t worker) {
    return curve->author.worker == worker && !curve->checked;
}

bool curves_rest_on(const struct curves *curves, uint32_t worker) {
    for (uint32_t i = 0; i < curves->count; i++)
        if (rests_on(&curves->all[i], worker))
            return true;
    return false;
}

uint32_t curves_void(struct curves *curves, uint32_t worker) {
    uint32_t before = curves->counts.done;
    for (uint32_t i = 0; i < curves->count; i++)
        if (rests_on(&curves->all[i], worker))
            curves_restore(curves, i, &(struct curve_record){0});
    return before - curves->counts.done;
}
