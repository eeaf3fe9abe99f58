// Which curves a worker is given.
//
// A device runs a round of curves side by side, so half a round takes nearly as long as a whole.
// Sharing a small job out would end it no sooner: the first to ask is filled up, from every job
// that has the B1 and the width. Checks lie before fresh curves, and so ride along with them.
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "server/pool/ecm/scheduler.h"

enum { QUICK_BATCH_SECONDS = 2 };

// Until a worker's own is known: 1.5 s for a round at B1 = 50,000 and 512 bits.
#define USUAL_PACE (1.5 / round_cost(50000, 512))

static const struct batch_room *room_for(const struct hand *hand, size_t bits) {
    static const struct batch_room any = {NUMBER_BITS_MAX, BATCH_CURVES_MAX};
    const struct batch_room *best = hand->room_count ? NULL : &any;
    for (const struct batch_room *room = hand->rooms; room < hand->rooms + hand->room_count; room++)
        if (room->bits >= bits && (!best || room->bits < best->bits))
            best = room;
    return best;
}

static const struct batch_room *room_of(const struct hand *hand, const struct farm_number *number) {
    return room_for(hand, mpz_sizeinbase(number->value, 2));
}

static double round_seconds(const struct hand *hand, uint64_t b1, uint32_t bits) {
    return (hand->pace > 0 ? hand->pace : USUAL_PACE) * round_cost(b1, bits);
}

struct farm_number *hand_first_number(const struct hand *hand, uint32_t worker,
                                      const struct farm_job *job) {
    for (uint32_t i = 0; job->wants.unheld > 0 && i < job->number_count; i++) {
        struct farm_number *number = &job->numbers[i];
        if (room_of(hand, number) && curves_next(&number->curves, 0, worker) < number->curves.count)
            return number;
    }
    return NULL;
}

static struct farm_number *first_number(const struct farm *farm, const struct hand *hand,
                                        uint32_t worker, int least_priority) {
    struct farm_number *number = NULL;
    for (const struct farm_job *job = TAILQ_FIRST(&farm->jobs);
         job && !number && job->record.terms.priority >= least_priority;
         job = TAILQ_NEXT(job, link))
        number = hand_first_number(hand, worker, job);
    return number;
}

// Whether the worker could be given anything of the batch, once that had let go.
static bool could_take_over(const struct farm_batch *batch, const struct hand *hand,
                            uint32_t worker, int least_priority) {
    for (size_t i = 0; i < batch->lease_count; i++) {
        struct farm_lease lease = batch->leases[i];
        if (!lease.number || lease.number->job->record.terms.priority < least_priority ||
            !room_of(hand, lease.number))
            continue;
        for (uint32_t at = lease.first; at < lease.first + lease.count; at++)
            if (curves_may_take_over(&lease.number->curves, at, worker, batch->record.worker))
                return true;
    }
    return false;
}

// A batch that this worker would finish from its start in well under the time that it has left.
static struct farm_batch *find_straggler(const struct farm *farm, const struct hand *hand,
                                         uint32_t worker, int least_priority) {
    double slack = farm->rules->lease_seconds / 4;
    struct farm_batch *batch;
    TAILQ_FOREACH (batch, &farm->batches, link) {
        // Its first moments of progress say little of its pace.
        double watched = (double)(batch->heard - batch->idle_until) / MICROSECONDS;
        if (!batch->holding || batch->seconds_left <= slack || watched < slack)
            continue;
        const struct batch_room *room = room_for(hand, batch->record.bits);
        double seconds = room ? ceil((double)batch->curves / room->curves) *
                                    round_seconds(hand, batch->record.b1, batch->record.bits)
                              : INFINITY;
        if (batch->seconds_left > 2 * seconds + slack &&
            could_take_over(batch, hand, worker, least_priority))
            return batch;
    }
    return NULL;
}

// It runs on, and whichever results come first are stored.
static void overtake(struct farm_batch *straggler) {
    straggler->overtaken = true;
    farm_let_go(straggler);
}

bool farm_offer(struct farm *farm, uint32_t worker, int least_priority, int64_t now) {
    struct hand *hand = farm_hand(farm, worker);
    hand->heard = now;
    return !farm_is_disputing(farm, worker) && (first_number(farm, hand, worker, least_priority) ||
                                                find_straggler(farm, hand, worker, least_priority));
}

// Returns whether the batch took any.
static bool take_from(struct farm_batch *batch, struct farm_number *number, uint32_t most) {
    struct curves *curves = &number->curves;
    uint32_t worker = batch->record.worker, before = batch->curves, at = 0;
    while (batch->curves < most && batch->lease_count < BATCH_LEASES_MAX &&
           (at = curves_next(curves, at, worker)) < curves->count) {
        uint32_t first = at, past = MIN(curves->count, first + (most - batch->curves));
        while (at < past && curves_may_lease(curves, at, worker))
            at++;
        farm_add_lease(batch, (struct farm_lease){number, first, at - first});
    }
    return batch->curves > before;
}

static void fill(const struct farm *farm, const struct hand *hand, struct farm_batch *batch,
                 uint32_t most) {
    size_t numbers = 0;
    struct farm_job *job;
    TAILQ_FOREACH (job, &farm->jobs, link) {
        if (job->record.terms.b1 != batch->record.b1 || job->wants.unheld == 0)
            continue;
        for (uint32_t i = 0; i < job->number_count; i++) {
            if (batch->curves == most || numbers == BATCH_NUMBERS_MAX)
                return;
            const struct batch_room *room = room_of(hand, &job->numbers[i]);
            if (room && room->bits == batch->record.bits)
                numbers += take_from(batch, &job->numbers[i], most);
        }
    }
}

struct farm_batch *farm_deal(struct farm *farm, uint32_t worker,
                             const struct batch_request *request, int least_priority, int64_t now) {
    struct hand *hand = farm_hand(farm, worker);
    memcpy(hand->rooms, request->rooms, sizeof hand->rooms);
    hand->room_count = request->room_count;
    if (!farm_offer(farm, worker, least_priority, now))
        return NULL;
    if (!first_number(farm, hand, worker, least_priority))
        overtake(find_straggler(farm, hand, worker, least_priority));

    const struct farm_number *first = first_number(farm, hand, worker, least_priority);
    struct batch_room room = *room_of(hand, first);
    struct batch_record record = {
        .id = MAX(farm->last_batch + 1, now),
        .began = now,
        .worker = worker,
        .bits = room.bits,
        .b1 = first->job->record.terms.b1,
    };
    double quick = floor(QUICK_BATCH_SECONDS / round_seconds(hand, record.b1, room.bits));
    double rounds = fmax(fmin(quick, request->rounds), 1);
    struct farm_batch *batch = farm_add_batch(farm, &record);
    fill(farm, hand, batch, (uint32_t)fmin(rounds * room.curves, BATCH_CURVES_MAX));
    batch->record.rounds = (batch->curves - 1) / room.curves + 1;
    farm_renew(farm, batch, now);
    return batch;
}
