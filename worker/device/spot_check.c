#include "worker/device/spot_check.h"

#include <math.h>
#include <sys/param.h>

#include "kernels/bytes.h"
#include "worker/device/self_test.h"

// A mining kernel may be wrong about 1 hit in 100,000. At that rate, 1,000 GPUs would reach the
// limit once in a century. A device that is wrong about 1 in 100 reaches it in some 500 hits.
#define TOLERATED_PER_HIT 0.001
enum { EXCESS_FALSE_HITS_MAX = 5 };

#define GOLDEN_STEP UINT32_C(2654435761) // Its multiples spread evenly over any range.

// Moves the nonce back by up to `most`, within its low 32 bits, and returns by how much.
static uint32_t step_back(uint8_t *nonce, size_t size, uint32_t most) {
    uint8_t *bytes = nonce + size - sizeof most;
    uint32_t low = load_be32(bytes), steps = MIN(most, low);
    store_be32(bytes, low - steps);
    return steps;
}

// The known answer is the launch's last nonce. The launch's length varies, so that each check tests
// another of the device's threads.
bool spot_check_submit(struct spot_check *check, struct range_search *search,
                       const struct lease_terms *like, struct error *error) {
    const struct algo *algo = like->algo;
    uint32_t thread = ++check->turn * GOLDEN_STEP % search->device->configs[algo_index(algo)].grain;
    struct lease_terms *terms = &check->terms;
    *terms = self_test_terms(algo);
    terms->exact = like->exact;
    terms->range.count += step_back(terms->range.start, algo->nonce_size, thread);
    return range_search_submit_check(search, terms, error);
}

static bool found_last_nonce(const struct launch_outcome *outcome) {
    return outcome->solution_count > 0 &&
           outcome->solutions[outcome->solution_count - 1] == outcome->span.count - 1;
}

bool spot_check_outcome(struct spot_check *check, const struct launch_outcome *outcome,
                        struct error *error) {
    const struct lease_terms *terms = outcome->span.terms;
    if (outcome->span.is_check && !found_last_nonce(outcome))
        return fail(error, "it missed its %s known answer", terms->algo->name);
    if (terms->exact && outcome->false_hits > 0)
        return fail(error, "its exact %s kernel returned a wrong hit", terms->algo->name);
    double tolerated = TOLERATED_PER_HIT * (double)outcome->solution_count;
    check->excess_false_hits = fmax(check->excess_false_hits + outcome->false_hits - tolerated, 0);
    return check->excess_false_hits < EXCESS_FALSE_HITS_MAX ||
           fail(error, "it returned too many wrong %s hits", terms->algo->name);
}
