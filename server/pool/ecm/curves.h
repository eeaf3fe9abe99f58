// The curves of one number: which are wanted, who holds them, and what came of them. Workers are
// known by their ids, which are never 0.
#pragma once

#include "db/ecm/records.h"

// It is wanted until it has an author and, if it is sampled, until another worker has agreed.
struct curve {
    struct testimony author;
    uint32_t holders[2];
    bool checked, whole;
};

// How many curves have no result, have a run that nobody holds, and have a run that somebody does.
struct curve_demand {
    uint32_t open, unheld, held;
};

struct curves {
    struct curve *all; // By sigma, from the job's first on.
    uint32_t count;
    uint32_t check_millionths; // How many of them are sampled,
    uint64_t seed;             // and which.
    struct curve_counts counts;
    struct curve_demand demand;
    struct curve_demand *sum; // Of the job's numbers that are not stopped. NULL once this one is.

    // A worker that may lease nothing below an index. Without this, one that runs a job alone would
    // look through all that it has done for each batch.
    struct {
        uint32_t worker, below;
    } exhausted;
};

// Which are sampled follows from the job and the number's place in it. `all` is zeroed room for
// them, which stays the caller's.
void curves_init(struct curves *curves, const struct ecm_job *job, uint32_t place,
                 struct curve *all, struct curve_demand *sum);

// None is wanted from now on. Results are still taken.
void curves_stop(struct curves *curves);

// Whether it is to be run twice. That is not kept, so a new job touches none of its curves' memory.
bool curves_is_sampled(const struct curves *curves, uint32_t index);

// Whether this worker's result would be of use, whoever holds the curve.
bool curves_want(const struct curves *curves, uint32_t index, uint32_t worker);

// Whether, besides, the worker does not hold it, and those who do are too few.
bool curves_may_lease(const struct curves *curves, uint32_t index, uint32_t worker);

// Whether that would be so if the holder let go.
bool curves_may_take_over(const struct curves *curves, uint32_t index, uint32_t worker,
                          uint32_t holder);

// The first curve from `index` on that the worker may lease, or the count.
uint32_t curves_next(struct curves *curves, uint32_t index, uint32_t worker);

// Each does nothing unless the worker may lease the curve, or holds it.
void curves_hold(struct curves *curves, uint32_t index, uint32_t worker);
void curves_release(struct curves *curves, uint32_t index, uint32_t worker);

enum result_status {
    RESULT_FIRST,
    RESULT_REPEATED, // It adds nothing.
    RESULT_AGREES,   // The curve is now checked.
    RESULT_DIFFERS,
};

// Takes a worker's result, and ends its hold.
enum result_status curves_add_result(struct curves *curves, uint32_t index,
                                     struct testimony testimony, bool whole);
void curves_restore(struct curves *curves, uint32_t index, const struct curve_record *record);

// Whether the worker has results here that nobody has agreed with.
bool curves_rest_on(const struct curves *curves, uint32_t worker);

// Forgets those results, and returns how many they were.
uint32_t curves_void(struct curves *curves, uint32_t worker);
