// The miner's thread: keeps the device fed from the desk, and never waits for the network.
#include <math.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/device/spot_check.h"
#include "worker/state/shared_state.h"

struct miner {
    struct shift *shift;
    struct sweep sweep;
    struct check check;
    double check_due;
    bool checking; // A known-answer launch is in flight.
    bool finished;
};

static struct holding *holding_of(const struct piece *piece) {
    return CONTAINER_OF(piece->terms, struct holding, lease.terms);
}

// The oldest launch in flight is the one that the device is on.
static void note_switch(struct books *books, const struct sweep *sweep) {
    const struct piece *piece = &sweep->pieces[sweep->oldest];
    if (sweep->in_flight == 0 || piece->brief || !holding_of(piece)->switched_to)
        return;
    struct holding *holding = holding_of(piece);
    holding->switched_to = false;
    double seconds = clock_steady() - holding->arrived;
    books->switches.count++;
    books->switches.total += seconds;
    books->switches.longest = fmax(books->switches.longest, seconds);
}

// The link sleeps until there is something to send or fetch, so it costs nothing per launch.
static void wake_link_for(struct shift *shift, const struct holding *holding) {
    if (holding->claim_count > 0 || holding != shift->desk.current)
        shift_wake_link(shift);
}

static void turn_to(struct shift *shift, const struct algo *algo) {
    books_turn(&shift->books, shift->server, shift->algo, algo_index(algo));
    shift->algo = algo_index(algo);
}

static bool tune_for(struct miner *miner, const struct algo *algo, struct error *error) {
    turn_to(miner->shift, algo);
    return shift_tune(miner->shift, algo, error);
}

static bool launch(struct miner *miner, struct holding *holding, struct error *error) {
    struct shift *shift = miner->shift;
    turn_to(shift, holding->lease.terms.algo);
    uint64_t offset = holding->dispatched;
    bool launched = sweep_submit(&miner->sweep, &holding->lease.terms, &offset, error);
    desk_dispatched(&shift->desk, holding, offset);
    wake_link_for(shift, holding);
    return launched;
}

// The lease whose kernel is due a known answer, if any. A device with no work is left to rest.
static const struct holding *due_a_check(const struct miner *miner) {
    const struct desk *desk = &miner->shift->desk;
    double now = clock_steady();
    if (miner->checking)
        return NULL;
    const struct holding *unvouched = desk_to_vouch(desk, now);
    return unvouched || now < miner->check_due ? unvouched : desk_to_search(desk);
}

static bool launch_check(struct miner *miner, const struct holding *holding, struct error *error) {
    miner->checking = true;
    miner->check_due = clock_steady() + miner->shift->options->check_seconds;
    return check_submit(&miner->check, &miner->sweep, &holding->lease.terms, error);
}

// Launches come back in order, so this one speaks for all that have come back so far.
static void take_check(struct miner *miner, const struct lease_terms *terms) {
    miner->checking = false;
    if (terms->exact) {
        desk_vouch(&miner->shift->desk, terms->algo, clock_steady());
        shift_wake_link(miner->shift);
    }
}

static void take_search(struct shift *shift, const struct outcome *outcome) {
    struct holding *holding = holding_of(&outcome->piece);
    struct books *books = &shift->books;
    struct page *page = &books->pages[holding->server][algo_index(holding->lease.terms.algo)];
    books_enter(books, page, clock_steady());
    page->hashes += outcome->hashes;
    if (holding->replaced) {
        page->seconds.idle[IDLE_STALE] += outcome->busy_seconds;
        books->replaced_hashes += outcome->hashes;
    } else {
        page->seconds.busy += outcome->busy_seconds;
    }
    desk_searched(&shift->desk, holding, outcome->piece.count, outcome->solutions,
                  outcome->solution_count);
    wake_link_for(shift, holding);
}

static bool collect(struct miner *miner, struct error *error) {
    struct shift *shift = miner->shift;
    struct outcome outcome;
    pthread_mutex_unlock(&shift->mutex);
    bool collected = sweep_collect(&miner->sweep, &outcome, error);
    pthread_mutex_lock(&shift->mutex);
    if (!collected)
        return false;
    shift->books.false_hits += outcome.false_hits;
    if (outcome.false_hits > 0)
        miner->check_due = 0;
    // Portable C has confirmed the solutions, so even a faulty device's are claimed.
    if (!outcome.piece.brief)
        take_search(shift, &outcome);
    if (!check_outcome(&miner->check, &outcome, error)) {
        shift->device->wrong = true;
        return false;
    }
    if (outcome.piece.brief)
        take_check(miner, outcome.piece.terms);
    else if (shift->options->pause_ms > 0)
        shift_pause(shift);
    return true;
}

static void wait_for_work(struct shift *shift) {
    enum idle_cause cause = shift->cause;
    pthread_cond_wait(&shift->changed, &shift->mutex);
    shift_book_idle(shift, cause);
}

static bool step(struct miner *miner, struct error *error) {
    struct shift *shift = miner->shift;
    // A pause frees the device only if no second launch is queued on it.
    if (miner->sweep.in_flight == (shift->options->pause_ms > 0 ? 1 : DEVICE_SLOTS))
        return collect(miner, error);
    const struct holding *to_check = due_a_check(miner);
    if (to_check)
        return launch_check(miner, to_check, error);
    const struct algo *to_tune = shift_to_tune(shift);
    if (to_tune)
        return miner->sweep.in_flight > 0 ? collect(miner, error) : tune_for(miner, to_tune, error);
    struct holding *holding = desk_to_search(&shift->desk);
    if (holding)
        return launch(miner, holding, error);
    if (miner->sweep.in_flight > 0)
        return collect(miner, error);
    if (runner_has_work(shift))
        return runner_step(shift, error);
    miner->finished = shift->stopping;
    if (!miner->finished)
        wait_for_work(shift);
    return true;
}

bool miner_run(struct shift *shift, struct error *error) {
    struct miner miner = {shift, .check_due = clock_steady() + shift->options->check_seconds};
    sweep_init(&miner.sweep, shift->device);
    bool well = true;
    while (well && !miner.finished) {
        well = step(&miner, error);
        note_switch(&shift->books, &miner.sweep);
        shift->pulse->miner = shift->books.until;
    }
    if (!well)
        desk_abandon(&shift->desk);
    sweep_destroy(&miner.sweep);
    return well;
}
