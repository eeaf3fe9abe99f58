// The miner's thread: keeps the device fed from the desk, and never waits for the network.
#include <math.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/device/spot_check.h"
#include "worker/state/shared_state.h"

struct miner {
    struct shift *shift;
    struct range_search search;
    struct spot_check check;
    double check_due;
    bool checking; // A known-answer launch is in flight.
    bool finished;
};

static struct held_lease *lease_of(const struct launch_span *span) {
    return CONTAINER_OF(span->terms, struct held_lease, lease.terms);
}

// The oldest launch in flight is the one that the device is on.
static void note_switch(struct worker_counters *counters, const struct range_search *search) {
    const struct launch_span *span = &search->spans[search->oldest];
    if (search->in_flight == 0 || span->is_check || !lease_of(span)->switched_to)
        return;
    struct held_lease *held = lease_of(span);
    held->switched_to = false;
    double seconds = clock_steady() - held->arrived;
    counters->switches.count++;
    counters->switches.total += seconds;
    counters->switches.longest = fmax(counters->switches.longest, seconds);
}

// The link sleeps until there is something to send or fetch, so it costs nothing per launch.
static void wake_link_for(struct shift *shift, const struct held_lease *held) {
    if (held->claim_count > 0 || held != shift->leases.current)
        shift_wake_link(shift);
}

static void turn_to(struct shift *shift, const struct algo *algo) {
    counters_switch_algo(&shift->counters, shift->server, shift->algo, algo_index(algo));
    shift->algo = algo_index(algo);
}

static bool tune_for(struct miner *miner, const struct algo *algo, struct error *error) {
    turn_to(miner->shift, algo);
    return shift_tune(miner->shift, algo, error);
}

static bool launch(struct miner *miner, struct held_lease *held, struct error *error) {
    struct shift *shift = miner->shift;
    turn_to(shift, held->lease.terms.algo);
    uint64_t offset = held->dispatched;
    bool launched = range_search_submit(&miner->search, &held->lease.terms, &offset, error);
    lease_queue_dispatched(&shift->leases, held, offset);
    wake_link_for(shift, held);
    return launched;
}

// The lease whose kernel is due a known answer, if any. A device with no work is left to rest.
static const struct held_lease *due_a_check(const struct miner *miner) {
    const struct lease_queue *leases = &miner->shift->leases;
    double now = clock_steady();
    if (miner->checking)
        return NULL;
    const struct held_lease *unconfirmed = lease_queue_to_confirm(leases, now);
    return unconfirmed || now < miner->check_due ? unconfirmed : lease_queue_to_search(leases);
}

static bool launch_check(struct miner *miner, const struct held_lease *held, struct error *error) {
    miner->checking = true;
    miner->check_due = clock_steady() + miner->shift->options->check_seconds;
    return spot_check_submit(&miner->check, &miner->search, &held->lease.terms, error);
}

// Launches come back in order, so this one speaks for all that have come back so far.
static void take_check(struct miner *miner, const struct lease_terms *terms) {
    miner->checking = false;
    if (terms->exact) {
        lease_queue_confirm(&miner->shift->leases, terms->algo, clock_steady());
        shift_wake_link(miner->shift);
    }
}

static void take_search(struct shift *shift, const struct launch_outcome *outcome) {
    struct held_lease *held = lease_of(&outcome->span);
    struct worker_counters *counters = &shift->counters;
    struct algo_counters *counts =
        &counters->by_server[held->server][algo_index(held->lease.terms.algo)];
    counters_add_elapsed(counters, counts, clock_steady());
    counts->hashes += outcome->hashes;
    if (held->replaced) {
        counts->seconds.idle[IDLE_STALE] += outcome->busy_seconds;
        counters->replaced_hashes += outcome->hashes;
    } else {
        counts->seconds.busy += outcome->busy_seconds;
    }
    lease_queue_searched(&shift->leases, held, outcome->span.count, outcome->solutions,
                         outcome->solution_count);
    wake_link_for(shift, held);
}

static bool collect(struct miner *miner, struct error *error) {
    struct shift *shift = miner->shift;
    struct launch_outcome outcome;
    pthread_mutex_unlock(&shift->mutex);
    bool collected = range_search_collect(&miner->search, &outcome, error);
    pthread_mutex_lock(&shift->mutex);
    if (!collected)
        return false;
    shift->counters.false_hits += outcome.false_hits;
    if (outcome.false_hits > 0)
        miner->check_due = 0;
    // Portable C has confirmed the solutions, so even a faulty device's are claimed.
    if (!outcome.span.is_check)
        take_search(shift, &outcome);
    if (!spot_check_outcome(&miner->check, &outcome, error)) {
        shift->device->faulty = true;
        return false;
    }
    if (outcome.span.is_check)
        take_check(miner, outcome.span.terms);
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
    if (miner->search.in_flight == (shift->options->pause_ms > 0 ? 1 : DEVICE_SLOTS))
        return collect(miner, error);
    const struct held_lease *to_check = due_a_check(miner);
    if (to_check)
        return launch_check(miner, to_check, error);
    const struct algo *to_tune = shift_to_tune(shift);
    if (to_tune)
        return miner->search.in_flight > 0 ? collect(miner, error)
                                           : tune_for(miner, to_tune, error);
    struct held_lease *held = lease_queue_to_search(&shift->leases);
    if (held)
        return launch(miner, held, error);
    if (miner->search.in_flight > 0)
        return collect(miner, error);
    if (batch_runner_has_work(shift))
        return batch_runner_step(shift, error);
    miner->finished = shift->stopping;
    if (!miner->finished)
        wait_for_work(shift);
    return true;
}

bool miner_run(struct shift *shift, struct error *error) {
    struct miner miner = {shift, .check_due = clock_steady() + shift->options->check_seconds};
    range_search_init(&miner.search, shift->device);
    bool ok = true;
    while (ok && !miner.finished) {
        ok = step(&miner, error);
        note_switch(&shift->counters, &miner.search);
        shift->heartbeat->miner = shift->counters.until;
    }
    if (!ok)
        lease_queue_abandon(&shift->leases);
    range_search_destroy(&miner.search);
    return ok;
}
