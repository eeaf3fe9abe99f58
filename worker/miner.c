// The miner's thread: keeps the device fed from the desk, and never waits for the network.
#include <math.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "worker/device/sweep.h"
#include "worker/shift.h"

static struct holding *holding_of(const struct piece *piece) {
    return CONTAINER_OF(piece->terms, struct holding, lease.terms);
}

// The oldest launch in flight is the one that the device is on.
static void note_switch(struct shift *shift, const struct sweep *sweep) {
    if (sweep->in_flight == 0)
        return;
    struct holding *holding = holding_of(&sweep->pieces[sweep->oldest]);
    if (!holding->switched_to)
        return;
    holding->switched_to = false;
    double seconds = clock_steady() - holding->arrived;
    shift->switches.count++;
    shift->switches.total += seconds;
    shift->switches.longest = fmax(shift->switches.longest, seconds);
}

// The link sleeps until there is something to send or fetch, so it costs nothing per launch.
static void wake_link_for(struct shift *shift, const struct holding *holding) {
    if (holding->claim_count > 0 || holding != shift->desk.current)
        client_wake(shift->client);
}

static bool launch(struct shift *shift, struct sweep *sweep, struct holding *holding,
                   struct error *error) {
    shift_book(shift);
    shift->algo = algo_index(holding->lease.terms.algo);
    uint64_t offset = holding->dispatched;
    bool launched = sweep_submit(sweep, &holding->lease.terms, &offset, error);
    desk_dispatched(&shift->desk, holding, offset);
    wake_link_for(shift, holding);
    return launched;
}

static bool collect(struct shift *shift, struct sweep *sweep, struct error *error) {
    struct outcome outcome;
    pthread_mutex_unlock(&shift->mutex);
    bool collected = sweep_collect(sweep, &outcome, error);
    pthread_mutex_lock(&shift->mutex);
    if (!collected)
        return false;
    struct holding *holding = holding_of(&outcome.piece);
    struct report *report = &shift->reports[algo_index(outcome.piece.terms->algo)];
    report->hashes += outcome.piece.count;
    report->seconds.busy += outcome.busy_seconds;
    shift->false_hits += outcome.false_hits;
    shift->replaced_hashes += holding->replaced ? outcome.piece.count : 0;
    desk_searched(&shift->desk, holding, outcome.piece.count, outcome.solutions,
                  outcome.solution_count);
    wake_link_for(shift, holding);
    return true;
}

static void enter(struct shift *shift, enum miner_state state) {
    shift_book(shift);
    shift->state = state;
}

static void wait_for_work(struct shift *shift) {
    enter(shift, MINER_WAITING);
    pthread_cond_wait(&shift->changed, &shift->mutex);
    enter(shift, MINER_SEARCHING);
}

static bool collect_and_pause(struct shift *shift, struct sweep *sweep, struct error *error) {
    if (!collect(shift, sweep, error))
        return false;
    enter(shift, MINER_PAUSED);
    pthread_mutex_unlock(&shift->mutex);
    usleep((useconds_t)(shift->pause_seconds * 1e6));
    pthread_mutex_lock(&shift->mutex);
    enter(shift, MINER_SEARCHING);
    return true;
}

bool miner_run(struct shift *shift, struct error *error) {
    // A pause frees the device only if no second launch is queued on it.
    bool pauses = shift->pause_seconds > 0, well = true;
    struct sweep sweep;
    sweep_init(&sweep, shift->device);
    while (well && (!shift->stopping || sweep.in_flight > 0)) {
        struct holding *holding = desk_to_search(&shift->desk);
        if (holding && sweep.in_flight < (pauses ? 1 : DEVICE_SLOTS))
            well = launch(shift, &sweep, holding, error);
        else if (sweep.in_flight > 0)
            well = (pauses ? collect_and_pause : collect)(shift, &sweep, error);
        else
            wait_for_work(shift);
        note_switch(shift, &sweep);
    }
    sweep_destroy(&sweep);
    return well;
}
