#include "server/pool/estimate.h"

#include <math.h>

// A live worker's latest seconds are not reported yet. Only a longer silence counts as no hashes.
enum { REPORT_LAG_SECONDS = 15 };

void estimate_add(struct estimate *estimate, const struct tally *tally, double seconds) {
    seconds = fmax(seconds, 1);
    estimate->shares += tally->shares;
    estimate->proven += tally->work / seconds;
    estimate->variance += tally->work_squared / (seconds * seconds);
    if (tally->seconds.elapsed > 0)
        estimate->reported +=
            tally->hashes / fmax(fmax(tally->seconds.elapsed, 1e-3), seconds - REPORT_LAG_SECONDS);
    estimate->seconds.elapsed += tally->seconds.elapsed;
    estimate->seconds.busy += tally->seconds.busy;
    for (int cause = 0; cause < IDLE_CAUSES; cause++)
        estimate->seconds.idle[cause] += tally->seconds.idle[cause];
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

double estimate_fraction(const struct estimate *estimate, double seconds) {
    return seconds > 0 ? fmin(seconds / estimate->seconds.elapsed, 1) : 0;
}
