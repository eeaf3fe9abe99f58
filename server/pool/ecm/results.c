// Results, and the disputes that come of those which differ.
#include <sys/param.h>

#include "common/memory.h"
#include "server/pool/ecm/scheduler.h"

bool farm_place_results(const struct farm_batch *batch, const struct batch_results *results,
                        struct farm_place *places, struct error *error) {
    if (results->first + results->count > batch->curves)
        return fail(error, "results go past the batch's %u curves", batch->curves);
    const struct farm_lease *lease = batch->leases;
    for (uint32_t i = 0, offset = results->first; i < results->count; i++, offset++) {
        for (; offset >= lease->count; lease++)
            offset -= lease->count;
        places[i] = (struct farm_place){lease->number, lease->first + offset};
        if (lease->number && !curve_result_check(&results->curves[i], lease->number->value, error))
            return fail(error, "curve %u, of sigma %u, %s", results->first + i,
                        farm_name(lease->number, places[i].index).sigma, error->message);
    }
    return true;
}

static bool is_party(const struct dispute *dispute, uint32_t worker) {
    return dispute->sides[0].worker == worker || dispute->sides[1].worker == worker;
}

static bool is_known(const struct farm *farm, const struct dispute *dispute) {
    for (size_t i = 0; i < farm->dispute_count; i++)
        if (is_party(&farm->disputes[i], dispute->sides[0].worker) &&
            is_party(&farm->disputes[i], dispute->sides[1].worker))
            return true;
    return false;
}

void farm_add_dispute(struct farm *farm, const struct dispute *dispute) {
    farm->disputes =
        reserve(farm->disputes, &farm->dispute_capacity, farm->dispute_count + 1, sizeof *dispute);
    farm->disputes[farm->dispute_count++] = *dispute;
}

enum hearing farm_hear(struct farm *farm, const struct farm_batch *batch, struct farm_place place,
                       const struct curve_result *result, int64_t now) {
    struct farm_number *number = place.number;
    struct testimony testimony = {batch->record.worker, curve_result_digest(result)};
    enum hearing hearing = curves_hear(&number->curves, place.index, testimony,
                                       mpz_cmp(result->factor, number->value) == 0);
    if (hearing == HEARD_FIRST) {
        number->job->last_result = now;
        number->job->longest_batch = MAX(number->job->longest_batch, now - batch->record.began);
    }
    if (hearing != HEARD_OTHERWISE)
        return hearing;
    struct dispute dispute = {farm_name(number, place.index),
                              {number->curves.all[place.index].author, testimony}};
    if (is_known(farm, &dispute))
        return HEARD_AGAIN;
    farm_add_dispute(farm, &dispute);
    return HEARD_OTHERWISE;
}

bool farm_is_disputing(const struct farm *farm, uint32_t worker) {
    for (size_t i = 0; i < farm->dispute_count; i++)
        if (is_party(&farm->disputes[i], worker))
            return true;
    return false;
}

static bool rests_on(const struct farm_job *job, uint32_t worker) {
    for (uint32_t i = 0; i < job->number_count; i++)
        if (curves_rest_on(&job->numbers[i].curves, worker))
            return true;
    return false;
}

bool farm_is_disputed(const struct farm *farm, const struct farm_job *job) {
    for (size_t i = 0; i < farm->dispute_count; i++) {
        const struct dispute *dispute = &farm->disputes[i];
        if (dispute->curve.job == job->record.id || rests_on(job, dispute->sides[0].worker) ||
            rests_on(job, dispute->sides[1].worker))
            return true;
    }
    return false;
}

static void end_disputes(struct farm *farm, int64_t job, uint32_t worker) {
    size_t kept = 0;
    for (size_t i = 0; i < farm->dispute_count; i++)
        if (farm->disputes[i].curve.job != job && !is_party(&farm->disputes[i], worker))
            farm->disputes[kept++] = farm->disputes[i];
    farm->dispute_count = kept;
}

void farm_end_disputes(struct farm *farm, int64_t job) {
    end_disputes(farm, job, 0);
}

void farm_expel(struct farm *farm, uint32_t worker) {
    end_disputes(farm, 0, worker);
    const struct hand *hand = farm_hand(farm, worker);
    for (size_t i = 0; i < HAND_BATCHES_MAX; i++)
        if (hand->batches[i])
            farm_drop(farm, hand->batches[i]);
}
