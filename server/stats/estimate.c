#include "server/stats/estimate.h"

#include <math.h>

#include "common/clock.h"

enum { REPORT_SECONDS_MAX = 15, SLACK_SECONDS = 5 };

// A live worker is taken to have gone on since its last report, and a silent one to have stopped.
static double seconds_present(const struct tally *tally, int64_t to) {
    double since = (double)(to - tally->last_report) / MICROSECONDS;
    return tally->seconds.elapsed + (since <= REPORT_SECONDS_MAX ? since : 0);
}

// A merged tally has only its workers' sums, so it is not extrapolated.
static double reported_rate(const struct tally *tally, double amount, double seconds, int64_t to) {
    if (tally->merged)
        return amount / seconds;
    double elapsed = tally->seconds.elapsed, present = seconds_present(tally, to);
    return elapsed > 0 ? amount / fmax(elapsed, 1e-3) * fmin(present / seconds, 1) : 0;
}

void estimate_add(struct estimate *estimate, const struct tally *tally, int64_t from, int64_t to) {
    double seconds = fmax((double)(to - from) / MICROSECONDS, 1);
    estimate->period = seconds;
    estimate->shares += tally->shares;
    estimate->proven += tally->work / seconds;
    estimate->variance += tally->work_squared / (seconds * seconds);
    double reported = reported_rate(tally, tally->hashes, seconds, to);
    estimate->reported += reported;
    estimate->counted += fmin(reported, tally->hashes / seconds);
    estimate->watts += reported_rate(tally, tally->joules, seconds, to);
    estimate->sensed.seconds += tally->sensed.seconds;
    estimate->sensed.heat += tally->sensed.heat;
    estimate->sensed.joules += tally->sensed.joules;
    estimate->sensed.hashes += tally->sensed.hashes;
    estimate->seconds.elapsed += tally->seconds.elapsed;
    estimate->seconds.busy += tally->seconds.busy;
    for (int cause = 0; cause < IDLE_CAUSES; cause++)
        estimate->seconds.idle[cause] += tally->seconds.idle[cause];
}

void estimate_expect(struct estimate *estimate, const struct tally *tally, int64_t from,
                     int64_t to) {
    double missing = (double)(to - from) / MICROSECONDS -
                     fmax(seconds_present(tally, to), tally->seconds.elapsed);
    estimate->silent += missing > SLACK_SECONDS ? missing : 0;
}

// Reports fall on either side of a period's ends by chance, which for many workers mostly cancels.
void estimate_expect_merged(struct estimate *estimate, double seconds, size_t workers) {
    double missing = seconds - estimate->seconds.elapsed;
    estimate->silent = missing > SLACK_SECONDS * sqrt((double)workers) ? missing : 0;
}

// A quantile of the gamma distribution, by Wilson and Hilferty's cube of a normal one.
static double gamma_quantile(double shape, double normal_quantile) {
    return shape * pow(1 - 1 / (9 * shape) + normal_quantile / (3 * sqrt(shape)), 3);
}

// Shares of mixed difficulty are as telling as some smaller count of equal ones. This is the exact
// Poisson interval for that count, which stays honest when there are only a few.
struct interval estimate_interval(const struct estimate *estimate) {
    if (estimate->proven == 0)
        return (struct interval){0, NAN};
    double unit = estimate->variance / estimate->proven, count = estimate->proven / unit;
    return (struct interval){unit * gamma_quantile(count, -1.96),
                             unit * gamma_quantile(count + 1, 1.96)};
}

// The share difficulty that a worker with no shares probably had. Vardiff follows its speed while
// working, which is far above the period's rate if it worked only briefly.
static double usual_difficulty(const struct estimate *estimate, const struct pool_rules *rules) {
    if (rules->share_difficulty)
        return (double)rules->share_difficulty;
    double busy = estimate->seconds.busy > 0 ? estimate->seconds.busy : estimate->period;
    return fmax(estimate->reported, estimate->counted * estimate->period / busy) *
           rules->share_seconds;
}

bool estimate_falls_short(const struct estimate *estimate, const struct pool_rules *rules,
                          double deviations) {
    double unit = estimate->proven > 0 ? estimate->variance / estimate->proven
                                       : usual_difficulty(estimate, rules) / estimate->period;
    return estimate->counted > 0 && unit * gamma_quantile(estimate->proven / unit + 1, deviations) <
                                        0.95 * estimate->counted;
}

double estimate_fraction(const struct estimate *estimate, double seconds) {
    return seconds > 0 ? fmin(seconds / estimate->seconds.elapsed, 1) : 0;
}
