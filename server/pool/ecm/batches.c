// A batch from its dealing to its end: what it holds, and for how long.
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

// Less progress than this says too little of a pace.
#define LEAST_DONE 0.01

int64_t farm_term(const struct farm *farm) {
    return llround(farm->rules->lease_seconds * MICROSECONDS);
}

struct hand *farm_hand(struct farm *farm, uint32_t worker) {
    size_t known = farm->hand_count;
    farm->hands = reserve(farm->hands, &farm->hand_count, worker + 1, sizeof(struct hand *));
    memset(&farm->hands[known], 0, (farm->hand_count - known) * sizeof(struct hand *));
    if (!farm->hands[worker])
        farm->hands[worker] = allocate(sizeof(struct hand));
    return farm->hands[worker];
}

static void set_holding(struct farm_batch *batch, bool holding) {
    for (size_t i = 0; batch->holding != holding && i < batch->lease_count; i++) {
        struct farm_lease lease = batch->leases[i];
        for (uint32_t at = lease.first; lease.number && at < lease.first + lease.count; at++)
            (holding ? curves_hold : curves_let_go)(&lease.number->curves, at,
                                                    batch->record.worker);
    }
    batch->holding = holding;
}

void farm_let_go(struct farm_batch *batch) {
    set_holding(batch, false);
}

void farm_drop(struct farm *farm, struct farm_batch *batch) {
    struct hand *hand = farm_hand(farm, batch->record.worker);
    for (size_t i = 0; i < HAND_BATCHES_MAX; i++)
        if (hand->batches[i] == batch)
            hand->batches[i] = NULL;
    farm_let_go(batch);
    TAILQ_REMOVE(&farm->batches, batch, link);
    farm->dropped(farm->context, batch->record.id);
    free(batch->leases);
    free(batch);
}

void farm_finish(struct farm *farm, struct farm_batch *batch, int64_t now) {
    const struct batch_record *record = &batch->record;
    farm_hand(farm, record->worker)->pace = (double)MAX(now - record->began, 1) / MICROSECONDS /
                                            (record->rounds * round_cost(record->b1, record->bits));
    farm_drop(farm, batch);
}

// An empty one, or else that of the batch which has been silent longest.
static size_t choose_slot(const struct hand *hand) {
    size_t slot = 0;
    for (size_t i = 1; i < HAND_BATCHES_MAX && hand->batches[slot]; i++)
        if (!hand->batches[i] || hand->batches[i]->heard < hand->batches[slot]->heard)
            slot = i;
    return slot;
}

struct farm_batch *farm_add_batch(struct farm *farm, const struct batch_record *record) {
    struct hand *hand = farm_hand(farm, record->worker);
    size_t slot = choose_slot(hand);
    if (hand->batches[slot])
        farm_drop(farm, hand->batches[slot]);
    struct farm_batch *batch = hand->batches[slot] = allocate(sizeof *batch);
    batch->record = *record;
    batch->idle_until = record->began;
    farm->last_batch = MAX(farm->last_batch, record->id);
    TAILQ_INSERT_TAIL(&farm->batches, batch, link);
    return batch;
}

void farm_add_lease(struct farm_batch *batch, struct farm_lease lease) {
    batch->leases =
        reserve(batch->leases, &batch->lease_capacity, batch->lease_count + 1, sizeof lease);
    batch->leases[batch->lease_count++] = lease;
    batch->curves += lease.count;
}

struct farm_batch *farm_find_batch(struct farm *farm, uint32_t worker, int64_t id) {
    const struct hand *hand = farm_hand(farm, worker);
    for (size_t i = 0; i < HAND_BATCHES_MAX; i++)
        if (hand->batches[i] && hand->batches[i]->record.id == id)
            return hand->batches[i];
    return NULL;
}

static void note_spell(struct farm_job *job, bool moving, int64_t now) {
    moving |= job->spell.began && (job->spell.moving || job->wants.open < job->spell.open);
    job->spell.moving = moving;
    if (!job->spell.began || !moving) {
        job->spell.began = now;
        job->spell.open = job->wants.open;
    }
    job->spell.last = now;
}

void farm_renew(struct farm *farm, struct farm_batch *batch, int64_t now) {
    farm_hand(farm, batch->record.worker)->heard = batch->heard = now;
    set_holding(batch, !batch->overtaken);
    for (size_t i = 0; i < batch->lease_count; i++)
        if (batch->leases[i].number)
            note_spell(batch->leases[i].number->job, batch->done > 0, now);
}

void farm_advance(struct farm *farm, struct farm_batch *batch, double done, int64_t now) {
    if (done == 0)
        batch->idle_until = now;
    double seconds = (double)MAX(now - batch->idle_until, 0) / MICROSECONDS;
    batch->done = done;
    batch->seconds_left = done > 0 ? seconds * (1 - done) / fmax(done, LEAST_DONE) : 0;
    farm_renew(farm, batch, now);
}

bool farm_wants_batch(const struct farm_batch *batch) {
    // Results mostly come in order, so the last are the likeliest to be wanted.
    for (size_t i = batch->lease_count; i-- > 0;) {
        struct farm_lease lease = batch->leases[i];
        for (uint32_t at = lease.first + lease.count; lease.number && at-- > lease.first;)
            if (curves_want(&lease.number->curves, at, batch->record.worker))
                return true;
    }
    return false;
}

bool farm_is_owed_by(struct farm *farm, uint32_t worker) {
    const struct hand *hand = farm_hand(farm, worker);
    for (size_t i = 0; i < HAND_BATCHES_MAX; i++)
        if (hand->batches[i] && hand->batches[i]->holding)
            return true;
    return false;
}

void farm_excuse(struct farm *farm, uint32_t worker) {
    struct hand *hand = farm_hand(farm, worker);
    hand->heard = 0;
    for (size_t i = 0; i < HAND_BATCHES_MAX; i++)
        if (hand->batches[i])
            farm_let_go(hand->batches[i]);
}

void farm_expire(struct farm *farm, int64_t now) {
    int64_t since = now - farm_term(farm);
    struct farm_batch *batch;
    TAILQ_FOREACH (batch, &farm->batches, link)
        if (batch->heard < since)
            farm_let_go(batch);
    struct farm_job *job;
    TAILQ_FOREACH (job, &farm->jobs, link)
        if (job->spell.last < since)
            job->spell.began = 0;
}
