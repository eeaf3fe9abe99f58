#include "worker/device/range_search.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "kernels/bytes.h"

#define FADE 0.8

// A solution is heard of only when its launch ends, so where one is awaited a launch expects less.
#define AWAITED_HITS 0.25

void sweep_init(struct sweep *sweep, struct device *device) {
    *sweep = (struct sweep){.device = device, .hits_per_launch = HITS_MAX / 2.0};
}

void sweep_destroy(struct sweep *sweep) {
    free(sweep->solutions);
}

static struct pace *pace_of(struct sweep *sweep, const struct lease_terms *terms) {
    return &sweep->paces[algo_index(terms->algo)][terms->exact];
}

// A device of unknown speed starts with one grain, and is up to length within a few launches.
static uint64_t launch_size(struct sweep *sweep, const struct lease_terms *terms) {
    const struct setup *setup = &sweep->device->setups[algo_index(terms->algo)];
    const struct pace *pace = pace_of(sweep, terms);
    double speed = pace->seconds > 0 ? pace->nonces / pace->seconds : setup->speed / 2;
    double per_hit = 0x1p64 / ((double)load_be64(terms->target) + 1);
    double wanted = speed * setup_launch_seconds(setup);
    if (terms->until_solved)
        wanted = fmin(wanted, AWAITED_HITS * per_hit);
    double timely = fmax(floor(wanted / setup->grain), 1) * setup->grain;
    return (uint64_t)fmin(fmin(timely, sweep->hits_per_launch * per_hit), LAUNCH_MAX);
}

static bool submit_piece(struct sweep *sweep, unsigned slot, struct piece piece,
                         struct error *error) {
    const struct lease_terms *terms = piece.terms;
    struct launch launch = {
        .stride = terms->range.stride, .count = piece.count, .exact = terms->exact};
    memcpy(launch.template_bytes, terms->template_bytes, TEMPLATE_MAX);
    memcpy(launch.target, terms->target, HASH_MAX);
    range_nonce(&terms->range, terms->algo->nonce_size, piece.first, launch.start);
    return sweep->device->functions->submit(sweep->device, slot, terms->algo, &launch, error);
}

static bool enqueue(struct sweep *sweep, struct piece piece, struct error *error) {
    unsigned slot = (sweep->oldest + sweep->in_flight++) % DEVICE_SLOTS;
    sweep->pieces[slot] = piece;
    return submit_piece(sweep, slot, piece, error);
}

bool sweep_submit(struct sweep *sweep, const struct lease_terms *terms, uint64_t *offset,
                  struct error *error) {
    uint64_t size = launch_size(sweep, terms);
    uint64_t run = range_run(&terms->range, terms->algo->nonce_size, *offset);
    struct piece piece = {terms, *offset, (uint32_t)MIN(size, run)};
    *offset += piece.count;
    return enqueue(sweep, piece, error);
}

bool sweep_submit_brief(struct sweep *sweep, const struct lease_terms *terms, struct error *error) {
    return enqueue(sweep, (struct piece){terms, 0, (uint32_t)terms->range.count, true}, error);
}

bool sweep_solves(const struct lease_terms *terms, uint64_t offset) {
    uint8_t nonce[NONCE_MAX], hash[HASH_MAX];
    range_nonce(&terms->range, terms->algo->nonce_size, offset, nonce);
    terms->algo->hash(terms->template_bytes, nonce, hash);
    return algo_solves(terms->algo, hash, terms->target);
}

bool sweep_may_abandon(const struct lease_terms *terms, uint64_t offset) {
    if (terms->exact || !terms->algo->is_costly)
        return false;
    uint8_t nonce[NONCE_MAX];
    range_nonce(&terms->range, terms->algo->nonce_size, offset, nonce);
    return terms->algo->is_costly(terms->template_bytes, nonce);
}

static void confirm(struct sweep *sweep, struct piece piece, const struct hits *hits,
                    struct outcome *outcome) {
    sweep->solutions = reserve(sweep->solutions, &sweep->solution_capacity,
                               sweep->solution_count + hits->count, sizeof *sweep->solutions);
    for (const uint32_t *index = hits->index; index < hits->index + hits->count; index++) {
        if (*index < piece.count && sweep_solves(piece.terms, piece.first + *index))
            sweep->solutions[sweep->solution_count++] = piece.first + *index;
        else
            outcome->false_hits++;
    }
    outcome->hashes += piece.count - hits->abandoned;
}

static bool is_possible(struct piece piece, const struct hits *hits, struct error *error) {
    bool may_abandon = !piece.terms->exact && piece.terms->algo->is_costly;
    if (hits->abandoned > (may_abandon ? piece.count : 0))
        return fail(error, "the device abandoned nonces that it had to finish");
    return hits->count <= piece.count - hits->abandoned ||
           fail(error, "the device found more hits than it had nonces");
}

// Collects a slot. If its record has overflowed, searches the piece again there in smaller parts.
static bool gather(struct sweep *sweep, unsigned slot, struct outcome *outcome,
                   struct error *error) {
    struct device *device = sweep->device;
    struct piece part = outcome->piece;
    const struct pace *pace = pace_of(sweep, part.terms);
    // A brief launch does not keep the device busy for as long as the host may oversleep.
    bool covered = sweep->in_flight > 0 && !sweep->pieces[sweep->oldest].brief;
    double expected = covered && pace->nonces > 0 ? part.count * pace->seconds / pace->nonces : 0;
    for (uint64_t end = part.first + part.count;;) {
        const struct hits *hits =
            device->functions->collect(device, slot, expected, &outcome->busy_seconds, error);
        if (!hits)
            return false;
        if (!is_possible(part, hits, error)) {
            device->wrong = true;
            return false;
        }
        expected = 0;
        if (hits->count > HITS_MAX) {
            part.count = (uint32_t)((uint64_t)part.count * (HITS_MAX / 2) / hits->count);
        } else {
            confirm(sweep, part, hits, outcome);
            part.first += part.count;
            part.count = (uint32_t)MIN(part.count, end - part.first);
        }
        if (part.count == 0)
            return true;
        if (!submit_piece(sweep, slot, part, error))
            return false;
    }
}

static int compare_offsets(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

bool sweep_collect(struct sweep *sweep, struct outcome *outcome, struct error *error) {
    unsigned slot = sweep->oldest;
    sweep->oldest = (slot + 1) % DEVICE_SLOTS;
    sweep->in_flight--;
    sweep->solution_count = 0;
    *outcome = (struct outcome){.piece = sweep->pieces[slot]};
    if (!gather(sweep, slot, outcome, error))
        return false;
    qsort(sweep->solutions, sweep->solution_count, sizeof *sweep->solutions, compare_offsets);
    outcome->solutions = sweep->solutions;
    outcome->solution_count = sweep->solution_count;
    if (outcome->piece.brief)
        return true;
    struct pace *pace = pace_of(sweep, outcome->piece.terms);
    pace->nonces = pace->nonces * FADE + outcome->piece.count;
    pace->seconds = pace->seconds * FADE + outcome->busy_seconds;
    return true;
}

bool sweep_range(struct sweep *sweep, const struct lease_terms *terms, outcome_handler *each,
                 void *context, struct error *error) {
    uint64_t offset = 0;
    for (bool wanted = true;;) {
        while (wanted && offset < terms->range.count && sweep->in_flight < DEVICE_SLOTS)
            if (!sweep_submit(sweep, terms, &offset, error))
                return false;
        struct outcome outcome;
        if (sweep->in_flight == 0)
            return true;
        if (!sweep_collect(sweep, &outcome, error))
            return false;
        wanted &= each(context, &outcome);
    }
}
