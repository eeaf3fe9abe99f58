// The one estimator of hashrate. A host's or a pool's figures are the sums of its workers', so no
// two routes can disagree.
#pragma once

#include "server/pool/pool.h"

// Zero it, then add each worker.
struct estimate {
    double period, shares;
    double proven, variance; // Hashes a second that shares prove, and that figure's variance.
    double reported;         // Hashes a second that the workers say they did.
    double counted;          // The same, with nothing taken to have followed their last reports.
    struct duty seconds;
    double silent; // Seconds that were expected in reports, and are in none.
    double watts;
    struct sensing sensed;
};

// Every worker has the same period, however little of it the worker was there for. Otherwise one
// that had gone and one that took its place would both count in full.
void estimate_add(struct estimate *estimate, const struct tally *tally, int64_t from, int64_t to);

// Counts as silent what the worker has not reported of this part of the period. For a merged tally,
// which must be the only one, it is what so many workers have not reported of so many seconds.
void estimate_expect(struct estimate *estimate, const struct tally *tally, int64_t from,
                     int64_t to);
void estimate_expect_merged(struct estimate *estimate, double seconds, size_t workers);

// The 95% interval of the proven rate. With no shares nothing bounds it above, and `high` is NAN.
struct interval {
    double low, high;
};
struct interval estimate_interval(const struct estimate *estimate);

// Whether the proven rate is more than 5% under the reported one, beyond bad luck of so many
// standard deviations.
bool estimate_falls_short(const struct estimate *estimate, const struct pool_rules *rules,
                          double deviations);

// A part of the reported time, as a fraction from 0 to 1.
double estimate_fraction(const struct estimate *estimate, double seconds);
