// Storing the results of curves, and splitting numbers by the factors among them.
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/ecm/store.h"
#include "server/coordinator/factoring/private.h"
#include "server/pool/ecm/search.h"

// A factor that divides the number is kept, whatever else its worker gets wrong. The whole modulus
// is no factor, but it may tell a search that its bounds are too large.
static void take_factor(struct coordinator *coordinator, const struct worker *worker,
                        struct curve_place place, const mpz_t factor, unsigned stage) {
    if (mpz_cmp_ui(factor, 1) == 0)
        return;
    if (mpz_cmp(factor, place.number->modulus) == 0) {
        ecm_search_take_whole(place.number);
        return;
    }
    struct curve_name name = curve_name_of(place.number, place.index);
    bool changed = scheduler_split(place.number, factor);
    store_ecm_factor(writer_of(coordinator), name, factor, stage);
    if (changed)
        log_info("%s has split numbers[%u] of job %s: sigma %u gives a factor of %u digits",
                 worker->record.name, name.number, job_id_text(name.job).text, name.sigma,
                 number_digits(factor));
}

// Returns whether this is the curve's first result.
static bool take_result(struct coordinator *coordinator, const struct worker *worker,
                        const struct scheduled_batch *batch, struct curve_place place,
                        const struct curve_result *result, int64_t now) {
    struct ecm_scheduler *scheduler = &coordinator->scheduler;
    struct curve_name name = curve_name_of(place.number, place.index);
    const struct curve *curve = &place.number->curves.all[place.index];
    enum result_status status = scheduler_add_result(scheduler, batch, place, result, now);
    if (status == RESULT_FIRST) {
        store_ecm_curve(writer_of(coordinator),
                        &(struct curve_record){name, curve->author, .whole = curve->whole}, result);
    } else if (status == RESULT_AGREES) {
        store_ecm_check(writer_of(coordinator), name, batch->record.worker);
    } else if (status == RESULT_DIFFERS) {
        store_ecm_dispute(writer_of(coordinator),
                          &scheduler->disputes[scheduler->dispute_count - 1]);
        log_warning(
            "%s and %s differ on sigma %u of job %s, which the server will run itself",
            worker_table_by_id(&coordinator->pool.workers, curve->author.worker)->record.name,
            worker->record.name, name.sigma, job_id_text(name.job).text);
    }
    take_factor(coordinator, worker, place, result->factor, 1);
    take_factor(coordinator, worker, place, result->factor2, 2);
    return status == RESULT_FIRST;
}

bool factoring_take_results(struct coordinator *coordinator, const struct worker *worker,
                            const struct scheduled_batch *batch,
                            const struct batch_results *results, uint32_t *stored,
                            struct error *error) {
    int64_t now = clock_now();
    struct curve_place *places = allocate(results->count * sizeof *places);
    bool valid = scheduler_place_results(batch, results, places, error);
    for (uint32_t i = 0; valid && i < results->count; i++) {
        struct scheduled_number *number = places[i].number;
        if (!number)
            continue;
        *stored += take_result(coordinator, worker, batch, places[i], &results->curves[i], now);
        if (i + 1 < results->count && places[i + 1].number == number)
            continue;
        store_ecm_counts(writer_of(coordinator), curve_name_of(number, 0), number->curves.counts);
        factoring_store_number(coordinator, number);
    }
    free(places);
    return valid;
}
