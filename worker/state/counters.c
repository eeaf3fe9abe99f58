#include "worker/state/counters.h"

#include <inttypes.h>
#include <math.h>

#include "common/log.h"

double books_enter(struct books *books, struct page *page, double now) {
    double passed = now - books->until;
    books->until = now;
    page->seconds.elapsed += passed;
    page->changed = true;
    return passed;
}

void books_turn(struct books *books, size_t server, size_t from, size_t to) {
    struct page *pages = books->pages[server];
    if (from == to || pages[from].reported || pages[from].hashes > 0 ||
        pages[to].seconds.elapsed > 0)
        return;
    pages[to] = pages[from];
    pages[from] = (struct page){0};
}

// The device's clock and the host's differ by a hair, and JSON rounds the last digit.
struct duty books_duty(const struct page *page) {
    struct duty seconds = page->seconds;
    double most = seconds.elapsed * (1 - 1e-12);
    for (int cause = 0; cause < IDLE_CAUSES; cause++)
        seconds.idle[cause] = fmin(seconds.idle[cause], most);
    seconds.busy = fmin(seconds.busy, most - seconds.idle[IDLE_STALE]);
    return seconds;
}

struct page books_total(const struct books *books, size_t algo) {
    struct page total = {0};
    for (size_t server = 0; server < SERVERS_MAX; server++) {
        const struct page *page = &books->pages[server][algo];
        total.hashes += page->hashes;
        total.seconds.elapsed += page->seconds.elapsed;
        total.seconds.busy += page->seconds.busy;
        for (int cause = 0; cause < IDLE_CAUSES; cause++)
            total.seconds.idle[cause] += page->seconds.idle[cause];
    }
    return total;
}

uint64_t books_answered(const struct books *books) {
    uint64_t count = 0;
    for (int status = 0; status < CLAIM_STATUSES; status++)
        count += books->answers[status];
    return count;
}

// Returns the algorithm's hashes.
static uint64_t log_algo(const struct books *books, size_t algo, const char *worker,
                         const char *occasion) {
    struct page total = books_total(books, algo);
    double elapsed = total.seconds.elapsed;
    if (elapsed > 0 && (total.hashes > 0 || books->factoring.seconds == 0))
        log_info("%s %s: %s %s, duty cycle %.2f%%, %" PRIu64 " hashes in %.3f s", worker, occasion,
                 algo_at(algo)->name, hashrate_text((double)total.hashes / elapsed).text,
                 100 * books_duty(&total).busy / elapsed, total.hashes, elapsed);
    return total.hashes;
}

void books_log(const struct books *books, const char *worker, const char *occasion) {
    uint64_t hashes = 0;
    for (size_t algo = 0; algo_at(algo); algo++)
        hashes += log_algo(books, algo, worker, occasion);
    if (books->factoring.seconds > 0)
        log_info("%s %s: %s %.0f curves in %.3f s", worker, occasion, ECM_NAME,
                 books->factoring.curves, books->factoring.seconds);
    log_info("%s %s: %" PRIu64 " of %" PRIu64 " claims accepted, %" PRIu64 " false hits; %u job "
             "switches, mean %.1f ms, longest %.1f ms; %.3f%% of hashes on replaced jobs",
             worker, occasion, books->answers[CLAIM_ACCEPTED], books_answered(books),
             books->false_hits, books->switches.count,
             1000 * books->switches.total / fmax(books->switches.count, 1),
             1000 * books->switches.longest,
             100 * (double)books->replaced_hashes / fmax((double)hashes, 1));
}
