// The curves of one number's plan: which are wanted, who holds them, and what came of them. Workers
// are known by their ids, which are never 0.
#pragma once

#include "db/ecm/records.h"

// A curve is wanted until it has an author, the first worker to send its result. A sampled curve is
// wanted until a second worker has agreed.
struct curve {
    struct result_digest author;
    uint32_t holders[2];
    bool checked, whole;
};

// Counts of curves. `open` ones have no result, `unheld` ones need a run that no worker holds, and
// `held` ones need a run that a worker holds.
struct curve_demand {
    uint32_t open, unheld, held;
    struct curve_demand *within; // A wider total that follows this one, or NULL.
};

struct curves {
    struct curve *all; // By sigma. The system zeroes their pages only on use.
    uint32_t count;
    uint32_t check_millionths; // How many of them are sampled,
    uint64_t seed;             // and which.
    struct curve_counts counts;
    struct curve_demand demand;
    struct curve_demand *sum; // The job's total demand. NULL once this number is stopped.

    // A cache: this worker may lease nothing below this index. Without it, a worker that runs a job
    // alone would scan all its finished curves for each batch.
    struct {
        uint32_t worker, below;
    } exhausted;
};

// Which curves are sampled follows from the job, the number's `place` in it, and the sigma.
void curves_init(struct curves *curves, const struct ecm_job *job, uint32_t place,
                 const struct curve_plan *plan, struct curve_demand *sum);
// They may also be zeroed.
void curves_destroy(struct curves *curves);

// No curve is wanted from now on. Results are still taken.
void curves_stop(struct curves *curves);

// Whether the curve is to be run twice. This is computed and not stored, so that a new job touches
// none of its curves' memory.
bool curves_is_sampled(const struct curves *curves, uint32_t index);

// Whether this worker's result would be of use, whoever holds the curve.
bool curves_want(const struct curves *curves, uint32_t index, uint32_t worker);

// Whether the worker's result is wanted, the worker does not hold the curve, and too few others do.
bool curves_may_lease(const struct curves *curves, uint32_t index, uint32_t worker);

// Whether the worker could lease the curve if `holder` released it.
bool curves_may_take_over(const struct curves *curves, uint32_t index, uint32_t worker,
                          uint32_t holder);

// The first curve from `index` on that the worker may lease, or the count.
uint32_t curves_next(struct curves *curves, uint32_t index, uint32_t worker);

// Does nothing unless the worker may lease the curve.
void curves_hold(struct curves *curves, uint32_t index, uint32_t worker);
// Does nothing unless the worker holds the curve.
void curves_release(struct curves *curves, uint32_t index, uint32_t worker);

enum result_status {
    RESULT_FIRST,
    RESULT_REPEATED, // It adds nothing.
    RESULT_AGREES,   // The curve is now checked.
    RESULT_DIFFERS,
};

// Takes a worker's result, and ends its hold.
enum result_status curves_add_result(struct curves *curves, uint32_t index,
                                     struct result_digest digest, bool whole);
void curves_restore(struct curves *curves, uint32_t index, const struct curve_record *record);

// Whether the worker has results here that nobody has agreed with.
bool curves_rest_on(const struct curves *curves, uint32_t worker);

// Forgets the worker's results that nobody has agreed with, and returns how many they were.
uint32_t curves_void(struct curves *curves, uint32_t worker);
