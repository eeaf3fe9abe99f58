#include "worker/state/live_stats.h"

#include <math.h>

static size_t main_algo(const struct gauge_mark *before, const struct gauge_mark *after) {
    size_t chosen = 0;
    double most = 0;
    for (size_t algo = 0; algo_at(algo); algo++) {
        double seconds = after->totals[algo].seconds.elapsed - before->totals[algo].seconds.elapsed;
        if (seconds > most) {
            most = seconds;
            chosen = algo;
        }
    }
    return chosen;
}

// A miner that hangs books no time at all.
static int main_activity(const struct duty *before, const struct duty *after) {
    double most = after->busy - before->busy;
    int doing = most > 0 ? DOING_WORK : DOING_NOTHING;
    for (int cause = 0; cause < IDLE_CAUSES; cause++) {
        if (after->idle[cause] - before->idle[cause] > most) {
            most = after->idle[cause] - before->idle[cause];
            doing = cause;
        }
    }
    return doing;
}

void gauge_update(struct gauge *gauge, struct gauge_mark *mark, const struct books *books,
                  struct readings readings, double now) {
    if (gauge->doing == DOING_TUNE)
        mark->time = now;
    if (now - mark->time < GAUGE_SECONDS)
        return;
    struct gauge_mark next = {.factoring = books->factoring, .time = now};
    for (size_t algo = 0; algo_at(algo); algo++)
        next.totals[algo] = books_total(books, algo);
    size_t algo = main_algo(mark, &next);
    const struct page *before = &mark->totals[algo], *after = &next.totals[algo];
    double elapsed = fmax(after->seconds.elapsed - before->seconds.elapsed, 1e-9);
    gauge->speed = (double)(after->hashes - before->hashes) / elapsed;
    gauge->duty_cycle = fmin((after->seconds.busy - before->seconds.busy) / elapsed, 1);
    gauge->celsius = readings.celsius;
    gauge->watts = readings.watts;
    gauge->accepted = books->answers[CLAIM_ACCEPTED];
    gauge->refused = books_answered(books) - books->answers[CLAIM_ACCEPTED];
    bool factors = next.factoring.seconds - mark->factoring.seconds > elapsed / 2;
    gauge->doing = mark->time == 0 ? DOING_START
                   : factors       ? DOING_FACTOR
                                   : main_activity(&before->seconds, &after->seconds);
    gauge->curves_per_second = (next.factoring.curves - mark->factoring.curves) / elapsed;
    *mark = next;
}
