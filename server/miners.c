#include "server/miners.h"

#include "common/clock.h"
#include "common/memory.h"
#include "server/coordinator_private.h"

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
        workers_meet(coordinator, miner->worker, miner->bearer, clock_now(), &denial);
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

bool miners_enrol(struct coordinator *coordinator, struct miner *miner, const char *account,
                  const char *rig, const char *token, struct error *error) {
    miner->bearer = coordinator_identify(coordinator, token);
    if (miner->bearer.role == ROLE_NONE || miner->bearer.role == ROLE_READ)
        return fail(error, "the password must be one of this pool's tokens for workers");
    const char *owner = accounts_name(&coordinator->pool.accounts, miner->bearer.account);
    if (strcasecmp(account, owner) != 0)
        return fail(error, "that token is for the account %s, so log in as %s.WORKER", owner,
                    owner);
    size_t length = (size_t)snprintf(miner->worker, sizeof miner->worker, "%s.%s", owner, rig);
    if (length >= sizeof miner->worker || !worker_name_check(miner->worker, error))
        return fail(error, "the login must be under %d letters, digits, '.', '_' or '-'",
                    WORKER_NAME_MAX);
    if (!meet(coordinator, miner, error))
        return false;
    prefixes_take(&coordinator->pool.prefixes, miner->extranonce);
    return true;
}

void miners_release(struct coordinator *coordinator, const struct miner *miner) {
    prefixes_give_back(&coordinator->pool.prefixes, miner->extranonce);
}

bool miners_greet(struct coordinator *coordinator, const struct miner *miner, struct error *error) {
    struct worker *worker = meet(coordinator, miner, error);
    if (worker && !miners_job(coordinator))
        roster_rest(worker, NULL);
    return worker;
}

const struct job *miners_job(const struct coordinator *coordinator) {
    const struct pool_job *mining = coordinator->pool.mining;
    return mining && *mining->job.chain ? &mining->job : NULL;
}

void miners_lease(struct coordinator *coordinator, struct miner *miner, struct ticket *ticket) {
    struct pool *pool = &coordinator->pool;
    // It reports no speed, so its first difficulty stands for one, once.
    double speed = (double)miner->first_difficulty / pool->rules.share_seconds;
    miner->first_difficulty = 0;
    pool_terms(pool, &pool->mining->job, roster_find(&pool->roster, miner->worker), speed,
               DIFFICULTY_MAX, clock_now(), ticket);
}

void miners_claim(struct coordinator *coordinator, const struct miner *miner,
                  const struct ticket *ticket, const uint8_t *nonce, struct caller caller) {
    static const struct claims first_offset = {.count = 1};
    if (!ticket) {
        claims_take(coordinator, NULL, &first_offset, caller);
        return;
    }
    // The judge sees a lease of that one nonce if it is the miner's to try, and else of none.
    struct ticket lease = *ticket;
    memcpy(lease.terms.range.start, nonce, lease.terms.algo->nonce_size);
    lease.terms.range.count = memcmp(nonce, miner->extranonce, EXTRANONCE_SIZE) == 0;
    claims_take(coordinator, &lease, &first_offset, caller);
}
