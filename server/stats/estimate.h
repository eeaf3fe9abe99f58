// The one estimator of hashrate. A host's or a pool's figures are the sums of its workers', so no
// two routes can disagree.
#pragma once

#include "server/pool/pool.h"

// Zero it, then add each worker.
struct estimate {
    double period, shares;
    double proven, variance; // Hashes a second that shares prove, and that figure's variance.
    double reported;         // Hashes a second that the workers say they did.
    double counted;          // The same, but not extrapolated past their last reports.
    struct duty seconds;
    double silent; // Seconds that were expected in reports, and are in none.
    double watts;
    struct sensing sensed;
};

// Every worker has the same period, however little of it the worker was there for. Otherwise one
// that had gone and one that took its place would both count in full.
void estimate_add(struct estimate *estimate, const struct tally *tally, int64_t from, int64_t to);

// Counts as silent the time from `from` to `to` that the worker has not reported.
void estimate_expect(struct estimate *estimate, const struct tally *tally, int64_t from,
                     int64_t to);
// The same for a merged tally, which must be the estimate's only one. `seconds` is the time that
// its `workers` should have reported between them.
void estimate_expect_merged(struct estimate *estimate, double seconds, size_t workers);

// The 95% interval of the proven rate. With no shares nothing bounds it above, and `high` is NAN.
struct interval {
    double low, high;
};
struct interval estimate_interval(const struct estimate *estimate);

// Whether the proven rate is more than 5% under the reported one, after allowing `deviations`
// standard deviations for bad luck.
bool estimate_falls_short(const struct estimate *estimate, const struct pool_rules *rules,
                          double deviations);

// A part of the reported time, as a fraction from 0 to 1.
double estimate_fraction(const struct estimate *estimate, double seconds);
