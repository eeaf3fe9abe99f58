#include "worker/device/spot_check.h"

#include <math.h>
#include <sys/param.h>

#include "kernels/bytes.h"
#include "worker/device/self_test.h"

// A mining kernel may be wrong about 1 hit in 100,000. At that rate, 1,000 GPUs would reach the
// limit once in a century; a device that is wrong about 1 in 100 reaches it in some 500 hits.
#define FORGIVEN_PER_HIT 0.001
enum { SUSPICION_MAX = 5 };

#define GOLDEN_STEP UINT32_C(2654435761) // Its multiples spread evenly over any range.

// Moves the nonce back by up to `most`, without a borrow from above its low 32 bits.
static uint32_t step_back(uint8_t *nonce, size_t size, uint32_t most) {
    uint8_t *bytes = nonce + size - sizeof most;
    uint32_t low = load_be32(bytes), steps = MIN(most, low);
    store_be32(bytes, low - steps);
    return steps;
}

// The answer is the launch's last nonce, and falls to another of the device's threads each time.
bool check_submit(struct check *check, struct sweep *sweep, const struct lease_terms *like,
                  struct error *error) {
    const struct algo *algo = like->algo;
    uint32_t thread = ++check->turn * GOLDEN_STEP % sweep->device->setups[algo_index(algo)].grain;
    struct lease_terms *terms = &check->terms;
    *terms = trial_known_terms(algo);
    terms->exact = like->exact;
    terms->range.count += step_back(terms->range.start, algo->nonce_size, thread);
    return sweep_submit_brief(sweep, terms, error);
}

static bool found_last_nonce(const struct outcome *outcome) {
    return outcome->solution_count > 0 &&
           outcome->solutions[outcome->solution_count - 1] == outcome->piece.count - 1;
}

bool check_outcome(struct check *check, const struct outcome *outcome, struct error *error) {
    const struct lease_terms *terms = outcome->piece.terms;
    if (outcome->piece.brief && !found_last_nonce(outcome))
        return fail(error, "it missed its %s known answer", terms->algo->name);
    if (terms->exact && outcome->false_hits > 0)
        return fail(error, "its exact %s kernel returned a wrong hit", terms->algo->name);
    double forgiven = FORGIVEN_PER_HIT * (double)outcome->solution_count;
    check->suspicion = fmax(check->suspicion + outcome->false_hits - forgiven, 0);
    return check->suspicion < SUSPICION_MAX ||
           fail(error, "it returned too many wrong %s hits", terms->algo->name);
}
