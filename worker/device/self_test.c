#include "worker/device/self_test.h"

#include <math.h>
#include <string.h>

#include "common/clock.h"
#include "worker/device/range_search.h"

// How many nonces are tested. On a GPU that is more than a block of threads, yet few enough for
// portable C to hash in some milliseconds. On the CPU the window need only hold the known answer.
enum { WINDOW = 2048, CPU_WINDOW = 256 };

struct lease_terms self_test_terms(const struct algo *algo) {
    struct lease_terms terms = {.algo = algo, .range = {.count = 1, .stride = 1}};
    memcpy(terms.template_bytes, algo->known->template_bytes, TEMPLATE_MAX);
    memcpy(terms.range.start, algo->known->nonce, NONCE_MAX);
    struct range hash = {.stride = 1};
    memcpy(hash.start, algo->known->hash, algo->hash_size);
    range_nonce(&hash, algo->hash_size, 1, terms.target);
    return terms;
}

static struct lease_terms known_window(const struct device *device, const struct algo *algo) {
    struct lease_terms terms = self_test_terms(algo);
    terms.range.start[algo->nonce_size - 1] = 0;
    terms.range.count = device->configs[algo_index(algo)].block ? WINDOW : CPU_WINDOW;
    return terms;
}

struct comparison {
    bool expected[WINDOW], found[WINDOW];
    uint32_t false_hits;
};

static bool note_solutions(void *context, const struct launch_outcome *outcome) {
    struct comparison *comparison = context;
    for (size_t i = 0; i < outcome->solution_count; i++)
        comparison->found[outcome->solutions[i]] = true;
    comparison->false_hits += outcome->false_hits;
    return true;
}

static bool is_right(const struct comparison *comparison, const struct lease_terms *terms) {
    for (uint64_t offset = 0; offset < terms->range.count; offset++)
        if (comparison->found[offset] != comparison->expected[offset] &&
            (comparison->found[offset] || !range_search_may_abandon(terms, offset)))
            return false;
    return comparison->false_hits == 0;
}

static bool finds_expected(struct device *device, const struct lease_terms *terms,
                           struct comparison *comparison, struct error *error) {
    memset(comparison->found, 0, sizeof comparison->found);
    struct range_search search;
    range_search_init(&search, device);
    bool ran = range_search_run(&search, terms, note_solutions, comparison, error);
    range_search_destroy(&search);
    if (!ran)
        return false;
    device->faulty = !is_right(comparison, terms);
    return !device->faulty ||
           fail(error, "the %s %s kernel got its known answer wrong", terms->algo->name,
                device->configs[algo_index(terms->algo)].kernel);
}

static bool both_forms_find(struct device *device, struct lease_terms terms,
                            struct comparison *comparison, struct error *error) {
    struct lease_terms exact = terms;
    exact.exact = true;
    return finds_expected(device, &terms, comparison, error) &&
           finds_expected(device, &exact, comparison, error);
}

static bool matches_portable_c(struct device *device, struct lease_terms terms,
                               struct error *error) {
    struct comparison comparison = {0};
    terms.target[0] = 0x40; // One nonce in four, so that a fault in any warp would show.
    for (uint64_t offset = 0; offset < terms.range.count; offset++)
        comparison.expected[offset] = range_search_solves(&terms, offset);
    return both_forms_find(device, terms, &comparison, error);
}

bool self_test_run(struct device *device, const struct algo *algo, struct error *error) {
    // The known answer alone meets a target just above its hash.
    struct lease_terms terms = known_window(device, algo);
    struct comparison comparison = {0};
    comparison.expected[algo->known->nonce[algo->nonce_size - 1]] = true;
    if (!both_forms_find(device, terms, &comparison, error) ||
        !matches_portable_c(device, terms, error))
        return false;

    // Again with a stride that changes more of the nonce, and a grid so small that it must loop.
    struct launch_config *config = &device->configs[algo_index(algo)];
    unsigned grid = config->grid;
    config->grid = grid ? 1 : 0;
    terms.range.stride = algo->nonce_size > 4 ? UINT32_MAX : 3;
    bool matches = matches_portable_c(device, terms, error);
    config->grid = grid;
    return matches;
}

struct timing {
    struct speed_measurement *measurement;
    double deadline;
};

static bool count_hashes(void *context, const struct launch_outcome *outcome) {
    const struct timing *timing = context;
    timing->measurement->nonces += outcome->span.count;
    timing->measurement->hashes += outcome->hashes;
    timing->measurement->busy_seconds += outcome->busy_seconds;
    return clock_steady() < timing->deadline;
}

// The device is idle at both ends, so every hash counted lies wholly within the time.
static bool run_for(struct range_search *search, struct lease_terms *terms, double seconds,
                    struct speed_measurement *measurement, struct error *error) {
    double joules = sensors_joules(search->device->sensors), start = clock_steady();
    *measurement = (struct speed_measurement){0};
    struct timing timing = {measurement, start + seconds};
    bool ran;
    do {
        terms->template_bytes[0]++; // Short nonces run out, as they do in mining.
        ran = range_search_run(search, terms, count_hashes, &timing, error);
    } while (ran && clock_steady() < timing.deadline);
    measurement->seconds = clock_steady() - start;
    measurement->joules = sensors_joules(search->device->sensors) - joules;
    return ran;
}

bool self_test_speed(struct device *device, const struct algo *algo, bool exact, double seconds,
                     struct speed_measurement *measurement, struct error *error) {
    struct lease_terms terms = known_window(device, algo);
    terms.range.count = range_room(&terms.range, algo);
    terms.exact = exact;
    memset(terms.target, 0, sizeof terms.target);
    terms.target[3] = 1; // About one hit in 2^32, as at a real share difficulty.
    struct range_search search;
    range_search_init(&search, device);
    bool ran = run_for(&search, &terms, fmin(seconds / 4, 0.25), measurement, error) &&
               run_for(&search, &terms, seconds, measurement, error);
    range_search_destroy(&search);
    return ran;
}
