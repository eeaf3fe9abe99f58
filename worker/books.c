#include "worker/books.h"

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

// Returns the algorithm's hashes.
static uint64_t log_algo(const struct books *books, size_t algo, const char *worker,
                         const char *occasion) {
    uint64_t hashes = 0;
    double elapsed = 0, busy = 0;
    for (size_t server = 0; server < SERVERS_MAX; server++) {
        const struct page *page = &books->pages[server][algo];
        hashes += page->hashes;
        elapsed += page->seconds.elapsed;
        busy += books_duty(page).busy;
    }
    if (elapsed > 0 && (hashes > 0 || books->factoring.seconds == 0))
        log_info("%s %s: %s %s, duty cycle %.2f%%, %" PRIu64 " hashes in %.3f s", worker, occasion,
                 algo_at(algo)->name, hashrate_text((double)hashes / elapsed).text,
                 100 * busy / elapsed, hashes, elapsed);
    return hashes;
}

void books_log(const struct books *books, const char *worker, const char *occasion) {
    uint64_t hashes = 0, answers = 0;
    for (size_t algo = 0; algo_at(algo); algo++)
        hashes += log_algo(books, algo, worker, occasion);
    if (books->factoring.seconds > 0)
        log_info("%s %s: %s %.0f curves in %.3f s", worker, occasion, ECM_NAME,
                 books->factoring.curves, books->factoring.seconds);
    for (int status = 0; status < CLAIM_STATUSES; status++)
        answers += books->answers[status];
    log_info("%s %s: %" PRIu64 " of %" PRIu64 " claims accepted, %" PRIu64 " false hits; %u job "
             "switches, mean %.1f ms, longest %.1f ms; %.3f%% of hashes on replaced jobs",
             worker, occasion, books->answers[CLAIM_ACCEPTED], answers, books->false_hits,
             books->switches.count, 1000 * books->switches.total / fmax(books->switches.count, 1),
             1000 * books->switches.longest,
             100 * (double)books->replaced_hashes / fmax((double)hashes, 1));
}
