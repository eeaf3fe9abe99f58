// Factoring as it stood when the coordinator last ran.
#include <sys/param.h>

#include "db/ecm/load.h"
#include "db/ecm/store.h"
#include "server/coordinator/private.h"

struct loading {
    struct farm *farm;
    int64_t now;
    struct farm_job *job;
    struct farm_number *number;
    struct farm_batch *batch;
};

static void restore_job(void *context, const struct ecm_job *job, uint32_t number_count) {
    struct loading *loading = context;
    loading->job = farm_add_job(loading->farm, job, number_count);
    loading->job->last_result = loading->now;
}

static void restore_number(void *context, uint32_t place, const mpz_t value) {
    struct loading *loading = context;
    loading->number = &loading->job->numbers[place];
    mpz_set(loading->number->value, value);
}

static void restore_part(void *context, const struct number_part *part) {
    const struct loading *loading = context;
    parts_add(&loading->number->parts, part->value, part->power, part->primality);
}

// Its author is given a term to come back, and check the others' curves.
static void restore_curve(void *context, const struct curve_record *curve) {
    const struct loading *loading = context;
    curves_restore(&loading->number->curves,
                   curve->name.sigma - loading->job->record.terms.first_sigma, curve);
    farm_hand(loading->farm, curve->author.worker)->heard = loading->now;
}

static void restore_batch(void *context, const struct batch_record *batch) {
    struct loading *loading = context;
    loading->batch = farm_add_batch(loading->farm, batch);
}

static void restore_lease(void *context, struct lease_record record) {
    const struct loading *loading = context;
    struct farm_lease lease = {.count = record.curves};
    lease.number = farm_find_number(loading->farm, record.first, &lease.first);
    if (lease.number && lease.count > lease.number->curves.count - lease.first)
        lease.number = NULL;
    farm_add_lease(loading->batch, lease);
}

static void restore_dispute(void *context, const struct dispute *dispute) {
    const struct loading *loading = context;
    if (farm_find_number(loading->farm, dispute->curve, &(uint32_t){0}))
        farm_add_dispute(loading->farm, dispute);
}

static void forget_batch(void *context, int64_t batch) {
    const struct coordinator *coordinator = context;
    if (coordinator->writer)
        store_ecm_batch_end(coordinator->writer, batch);
}

void factoring_open(struct coordinator *coordinator, struct db *db) {
    struct farm *farm = &coordinator->factoring.farm;
    struct pool *pool = &coordinator->pool;
    STAILQ_INIT(&coordinator->factoring.postings);
    farm_init(farm, &pool->rules, forget_batch, coordinator);
    struct loading loading = {.farm = farm, .now = coordinator->started};
    int64_t last_job = load_ecm(db, &(struct ecm_loader){&loading, restore_job, restore_number,
                                                         restore_part, restore_curve, restore_batch,
                                                         restore_lease, restore_dispute});
    pool->last_job = MAX(pool->last_job, last_job);

    struct farm_job *job;
    TAILQ_FOREACH (job, &farm->jobs, link)
        for (uint32_t i = 0; i < job->number_count; i++)
            farm_take_parts(&job->numbers[i]);
    // Where two batches have one curve, the newer holds it.
    struct farm_batch *batch;
    TAILQ_FOREACH (batch, &farm->batches, link)
        farm_renew(farm, batch, loading.now);
    struct known_worker *known;
    SLIST_FOREACH(known, &pool->registry.all, link)
    factoring_control(coordinator, known);
}
