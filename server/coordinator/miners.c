#include "server/coordinator/miners.h"

#include <inttypes.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/memory.h"
#include "kernels/bytes.h"
#include "server/coordinator/private.h"

// Miners read a difficulty as a JSON number.
#define DIFFICULTY_MAX ((UINT64_C(1) << 53) - 1)

void miners_watch(struct coordinator *coordinator, void (*changed)(void *context), void *context) {
    coordinator->miners_changed = changed;
    coordinator->miners_context = context;
}

void miners_notify(const struct coordinator *coordinator) {
    if (coordinator->miners_changed)
        coordinator->miners_changed(coordinator->miners_context);
}

// Such a miner cannot be told to rest, only sent away.
static struct worker *meet(struct coordinator *coordinator, const struct miner *miner,
                           struct error *error) {
    struct denial denial;
    struct worker *worker =
        workers_meet(coordinator, miner->worker, miner->principal, clock_now(), &denial);
    if (!worker)
        *error = denial.error;
    else if (worker->known->record.control == CONTROL_STOPPED)
        error_set(error, STOPPED_WORDS);
    else if (worker->known->record.control != CONTROL_RUNNING)
        error_set(error, "the operator has paused this worker");
    else
        return worker;
    return NULL;
}

void miners_take_extranonce(struct coordinator *coordinator, uint8_t extranonce[EXTRANONCE_SIZE]) {
    prefixes_take(&coordinator->pool.prefixes, extranonce);
}

void miners_give_back(struct coordinator *coordinator, const uint8_t extranonce[EXTRANONCE_SIZE]) {
    prefixes_give_back(&coordinator->pool.prefixes, extranonce);
}

bool miners_enrol(struct coordinator *coordinator, struct miner *miner, const char *rig,
                  struct error *error) {
    const char *owner = coordinator_account_of(coordinator, &miner->principal);
    size_t length = (size_t)snprintf(miner->worker, sizeof miner->worker, "%s.%s", owner, rig);
    if (length >= sizeof miner->worker || !worker_name_check(miner->worker, error))
        return fail(error, "the login must be under %d letters, digits, '.', '_' or '-'",
                    WORKER_NAME_MAX);
    return meet(coordinator, miner, error);
}

bool miners_greet(struct coordinator *coordinator, const struct miner *miner, struct error *error) {
    struct worker *worker = meet(coordinator, miner, error);
    if (worker && !miners_job(coordinator))
        roster_rest(worker, NULL);
    return worker;
}

// The last run's job will do for a prefix, but headers need its upstream.
const struct job *miners_job(const struct coordinator *coordinator) {
    const struct pool_job *mining = coordinator->pool.mining;
    bool usable = mining && *mining->job.chain && mining->job.algo == coordinator->settings.algo &&
                  (coordinator->mined || !mining->job.algo->nonce_field);
    return usable ? &mining->job : NULL;
}

const struct upstream *miners_upstream(const struct coordinator *coordinator) {
    return coordinator->mined;
}

bool miners_lease(struct coordinator *coordinator, struct miner *miner,
                  struct signed_lease *lease) {
    struct pool *pool = &coordinator->pool;
    const struct job *job = &pool->mining->job;
    struct unique_header unique;
    if (job->algo->nonce_field && !upstreams_mint(coordinator, &unique))
        return false;
    // It reports no speed, so its first difficulty stands for one, once.
    double speed = (double)miner->first_difficulty / pool->rules.share_seconds;
    miner->first_difficulty = 0;
    pool_terms(pool, job, roster_find(&pool->roster, miner->worker), speed,
               (struct bounds){MAX(miner->least_difficulty, 1), DIFFICULTY_MAX}, clock_now(),
               lease);
    if (job->algo->nonce_field)
        signed_lease_take_header(lease, &unique);
    return true;
}

bool miners_check_factor(const struct signed_lease *lease, const uint8_t *nonce,
                         struct error *error) {
    uint64_t factor = lease->terms.range.stride;
    return load_be64(nonce) % factor == 0 ||
           fail(error,
                "on this network a nonce must be a multiple of %" PRIu64
                ", and this miner does not obey that",
                factor);
}

void miners_rescue(struct coordinator *coordinator, const struct miner *miner,
                   const uint8_t *template_bytes, const uint8_t *nonce) {
    const struct job *job = miners_job(coordinator);
    if (!job || !upstream_is_on(coordinator->mined, template_bytes))
        return;
    struct signed_lease lease = {
        .job = job->id,
        .terms = {.algo = job->algo, .range.stride = upstream_nonce_factor(coordinator->mined)},
    };
    if (registry_find(&coordinator->pool.registry, miner->worker))
        COPY_TEXT(lease.worker, miner->worker);
    memcpy(lease.terms.template_bytes, template_bytes, job->algo->template_size);
    struct solution solution = {0};
    memcpy(solution.nonce, nonce, job->algo->nonce_size);
    job->algo->hash(template_bytes, nonce, solution.hash);
    if (miners_check_factor(&lease, nonce, &(struct error){""}))
        blocks_submit_late(coordinator, &lease, &solution, clock_now());
}

// The judge sees a lease of that one nonce if it is the miner's to try, and else of none.
void miners_claim(struct coordinator *coordinator, const struct signed_lease *lease,
                  const uint8_t *nonce, struct caller caller) {
    static const struct claims first_offset = {.count = 1};
    struct signed_lease one = lease ? *lease : (struct signed_lease){0};
    one.terms.range.count = lease && nonce;
    if (lease && nonce)
        memcpy(one.terms.range.start, nonce, one.terms.algo->nonce_size);
    claims_take(coordinator, lease ? &one : NULL, &first_offset, caller);
}
