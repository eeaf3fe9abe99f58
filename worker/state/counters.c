#include "worker/state/counters.h"

#include <inttypes.h>
#include <math.h>

#include "common/log.h"

double counters_add_elapsed(struct worker_counters *counters, struct algo_counters *counts,
                            double now) {
    double passed = now - counters->until;
    counters->until = now;
    counts->seconds.elapsed += passed;
    counts->changed = true;
    return passed;
}

void counters_switch_algo(struct worker_counters *counters, size_t server, size_t from, size_t to) {
    struct algo_counters *by_server = counters->by_server[server];
    if (from == to || by_server[from].reported || by_server[from].hashes > 0 ||
        by_server[to].seconds.elapsed > 0)
        return;
    by_server[to] = by_server[from];
    by_server[from] = (struct algo_counters){0};
}

// The device's clock and the host's differ slightly, and JSON rounds the last digit.
struct duty counters_duty(const struct algo_counters *counts) {
    struct duty seconds = counts->seconds;
    double most = seconds.elapsed * (1 - 1e-12);
    for (int cause = 0; cause < IDLE_CAUSES; cause++)
        seconds.idle[cause] = fmin(seconds.idle[cause], most);
    seconds.busy = fmin(seconds.busy, most - seconds.idle[IDLE_STALE]);
    return seconds;
}

struct algo_counters counters_total(const struct worker_counters *counters, size_t algo) {
    struct algo_counters total = {0};
    for (size_t server = 0; server < SERVERS_MAX; server++) {
        const struct algo_counters *counts = &counters->by_server[server][algo];
        total.hashes += counts->hashes;
        total.seconds.elapsed += counts->seconds.elapsed;
        total.seconds.busy += counts->seconds.busy;
        for (int cause = 0; cause < IDLE_CAUSES; cause++)
            total.seconds.idle[cause] += counts->seconds.idle[cause];
    }
    return total;
}

uint64_t counters_answered(const struct worker_counters *counters) {
    uint64_t count = 0;
    for (int status = 0; status < CLAIM_STATUSES; status++)
        count += counters->answers[status];
    return count;
}

// Returns the algorithm's hashes.
static uint64_t log_algo(const struct worker_counters *counters, size_t algo, const char *worker,
                         const char *occasion) {
    struct algo_counters total = counters_total(counters, algo);
    double elapsed = total.seconds.elapsed;
    if (elapsed > 0 && (total.hashes > 0 || counters->ecm.seconds == 0))
        log_info("%s %s: %s %s, duty cycle %.2f%%, %" PRIu64 " hashes in %.3f s", worker, occasion,
                 algo_at(algo)->name, hashrate_text((double)total.hashes / elapsed).text,
                 100 * counters_duty(&total).busy / elapsed, total.hashes, elapsed);
    return total.hashes;
}

void counters_log(const struct worker_counters *counters, const char *worker,
                  const char *occasion) {
    uint64_t hashes = 0;
    for (size_t algo = 0; algo_at(algo); algo++)
        hashes += log_algo(counters, algo, worker, occasion);
    if (counters->ecm.seconds > 0)
        log_info("%s %s: %s %.0f curves in %.3f s", worker, occasion, ECM_NAME,
                 counters->ecm.curves, counters->ecm.seconds);
    log_info("%s %s: %" PRIu64 " of %" PRIu64 " claims accepted, %" PRIu64 " false hits; %u job "
             "switches, mean %.1f ms, longest %.1f ms; %.3f%% of hashes on replaced jobs",
             worker, occasion, counters->answers[CLAIM_ACCEPTED], counters_answered(counters),
             counters->false_hits, counters->switches.count,
             1000 * counters->switches.total / fmax(counters->switches.count, 1),
             1000 * counters->switches.longest,
             100 * (double)counters->replaced_hashes / fmax((double)hashes, 1));
}
