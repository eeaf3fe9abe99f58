// The coordinator's upstreams: which of them is mined, and what becomes of their blocks.
#include <inttypes.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/load.h"
#include "server/coordinator_private.h"
#include "server/settlement.h"

// For so long an orphan is given another look, in case it was judged on the wrong network.
#define ORPHAN_MEMORY (7 * 86400 * MICROSECONDS)

static struct upstream *find_named(const struct coordinator *coordinator, const char *name) {
    for (struct upstream *const *upstream = coordinator->upstreams; *upstream; upstream++)
        if (strcmp(upstream_name(*upstream), name) == 0)
            return *upstream;
    return NULL;
}

// The first that is ready, unless one before it has yet to show whether it is.
static struct upstream *choose(const struct coordinator *coordinator) {
    struct upstream *const *upstream = coordinator->upstreams;
    while (*upstream && (*upstream)->state != UPSTREAM_READY &&
           (*upstream)->state != UPSTREAM_STARTING)
        upstream++;
    return *upstream;
}

static void review(void *context) {
    struct coordinator *coordinator = context;
    struct upstream *chosen = choose(coordinator);
    if (chosen && chosen->state == UPSTREAM_STARTING)
        return;
    if (chosen && chosen != coordinator->mined)
        log_info("mining %s on %s%s", chosen->job.algo->name, upstream_name(chosen),
                 chosen->kind->worthless ? ", whose blocks are worthless" : "");
    else if (!chosen && coordinator->mined)
        log_warning("mining has stopped, as no upstream is ready");
    coordinator->mined = chosen;
    jobs_announce(coordinator, chosen ? &chosen->job : NULL);
    if (chosen && (coordinator->starved || coordinator->edition != chosen->edition)) {
        coordinator->starved = false;
        coordinator->edition = chosen->edition;
        work_reconsider(coordinator);
        miners_notify(coordinator);
    }
}

bool upstreams_mint(struct coordinator *coordinator, struct minted *minted) {
    struct upstream *upstream = coordinator->mined;
    if (!upstream)
        return false;
    *minted = (struct minted){
        .extranonce = pool_serial(&coordinator->pool, clock_now()),
        .edition = upstream->edition,
        .stride = upstream_nonce_factor(upstream),
    };
    bool made = upstream->kind->mint(upstream, minted->extranonce, minted->header);
    coordinator->starved |= !made;
    return made;
}

static void record_block(struct coordinator *coordinator, const struct block *block) {
    store_block(coordinator->writer, block, coordinator->settings.terms);
    if (block->state == BLOCK_FINAL || block->state == BLOCK_ORPHANED)
        writer_add(coordinator->writer, settle_blocks, 0, NULL, NULL);
}

static void hear_of_block(void *context, const struct block *block) {
    record_block(context, block);
    log_info("%s block %" PRIu64 " is %s", block->job.upstream, block->job.height,
             block->state == BLOCK_SUBMITTED ? "no longer in the chain, for now"
                                             : block_state_names[block->state]);
}

static bool can_follow(const struct upstream *upstream, const struct job *job) {
    return upstream && upstream->kind->follow && strcmp(upstream->job.chain, job->chain) == 0;
}

// Has every node of the block's chain follow it in this role, but for one.
static void spread(const struct coordinator *coordinator, const struct block *block,
                   enum following role, const struct upstream *except) {
    for (struct upstream *const *upstream = coordinator->upstreams; *upstream; upstream++)
        if (*upstream != except && can_follow(*upstream, &block->job))
            (*upstream)->kind->follow(*upstream, block, role);
}

void upstreams_submit(struct coordinator *coordinator, const struct job *job,
                      const struct ticket *ticket, const struct solution *solution, int64_t now) {
    struct upstream *upstream = find_named(coordinator, job->upstream);
    struct block block = {.job = *job, .solution = *solution, .time = now};
    memcpy(block.job.template_bytes, ticket->terms.template_bytes, TEMPLATE_MAX);
    if (!upstream || strcmp(job->chain, upstream->job.chain) != 0 ||
        !upstream->kind->submit(upstream, &block))
        return;
    block.worthless = upstream->kind->worthless;
    spread(coordinator, &block, FOLLOW_WITNESS, upstream);
    for (struct upstream **other = coordinator->upstreams; upstream->kind->relay && *other; other++)
        if (*other != upstream && (*other)->kind == upstream->kind)
            (*other)->kind->relay(*other, upstream);
    COPY_TEXT(block.worker, ticket->worker);
    record_block(coordinator, &block);
    log_info("%s found %s block %" PRIu64 "%s at difficulty %s",
             *block.worker ? block.worker : "a miner", block.job.upstream, block.job.height,
             block.worthless ? " (worthless)" : "", block.job.difficulty.decimal);
}

void upstreams_submit_late(struct coordinator *coordinator, const struct ticket *ticket,
                           const struct solution *solution, int64_t now) {
    for (struct upstream **upstream = coordinator->upstreams; *upstream; upstream++) {
        struct job job = (*upstream)->job;
        job.id = ticket->job;
        job.created = now;
        if (*job.chain && job.algo == ticket->terms.algo && upstream_has_job(*upstream) &&
            algo_solves(job.algo, solution->hash, job.difficulty.target))
            upstreams_submit(coordinator, &job, ticket, solution, now);
    }
}

static void hear_searched(void *context, int64_t job) {
    const struct coordinator *coordinator = context;
    store_crash_searched(coordinator->writer, job);
}

static void count_forward(void *context, struct upstream *upstream, enum forward_status status) {
    const struct coordinator *coordinator = context;
    upstream->forwarded[status]++;
    store_forward(coordinator->writer, upstream_name(upstream), status);
}

static double hashrate(void *context, const struct algo *algo) {
    const struct coordinator *coordinator = context;
    return roster_hashrate(&coordinator->pool.roster, algo, clock_now());
}

// A block whose upstream has been renamed or removed goes to another of its chain.
static void resume_block(void *context, const struct block *block) {
    const struct coordinator *coordinator = context;
    const struct job *job = &block->job;
    struct upstream *owner = find_named(coordinator, job->upstream);
    for (size_t i = 0; !can_follow(owner, job) && coordinator->upstreams[i]; i++)
        owner = coordinator->upstreams[i];
    if (block->state == BLOCK_ORPHANED)
        owner = NULL;
    else if (can_follow(owner, job))
        owner->kind->follow(owner, block, FOLLOW_OWN);
    else
        log_warning("%s block %" PRIu64 " cannot be followed until there is a %s upstream",
                    job->upstream, job->height, job->chain);
    spread(coordinator, block, FOLLOW_WITNESS, owner);
}

static void resume_search(void *context, const struct block *start) {
    spread(context, start, FOLLOW_LOST, NULL);
}

void upstreams_open(struct coordinator *coordinator, uv_loop_t *loop, struct db *db) {
    coordinator->host = (struct upstream_host){
        .loop = loop,
        .algo = coordinator->settings.algo,
        .identity = coordinator->keys.identity,
        .tag = coordinator->pool.prefixes.own,
        .context = coordinator,
        .changed = review,
        .followed = hear_of_block,
        .searched = hear_searched,
        .forwarded = count_forward,
        .hashrate = hashrate,
    };
    const struct upstream_settings *settings = coordinator->settings.upstreams;
    for (struct upstream **upstream = coordinator->upstreams; *settings->section.name; settings++) {
        const char *name = settings->section.name;
        struct chain_tip tip = load_chain_tip(db, name, coordinator->host.algo);
        *upstream = upstream_open(settings, &coordinator->host, &tip);
        load_forward_totals(db, name, (*upstream++)->forwarded);
        if (settings->kind->follow)
            load_note_crash(db, settings->kind->chain);
        if (settings->kind->worthless && load_has_mined_for_real(db))
            log_warning(
                "this pool has mined a real chain, and is now on the %s: is --config missing?",
                name);
    }
    load_followed_blocks(db, coordinator->started - ORPHAN_MEMORY, resume_block, coordinator);
    load_crashes(db, resume_search, coordinator);
}

void upstreams_start(struct coordinator *coordinator) {
    // The last run's job goes on for now if its upstream might announce it again. A public pool's
    // was for one connection.
    const struct pool_job *last = coordinator->pool.mining;
    const struct upstream *upstream = last ? find_named(coordinator, last->job.upstream) : NULL;
    if (!upstream || !*last->job.chain || strcmp(last->job.chain, upstream->job.chain) != 0)
        jobs_announce(coordinator, NULL);
    upstreams_tick(coordinator);
}

void upstreams_tick(struct coordinator *coordinator) {
    for (struct upstream **upstream = coordinator->upstreams; *upstream; upstream++)
        upstream_tick(*upstream);
}

void upstreams_close(struct coordinator *coordinator) {
    for (struct upstream **upstream = coordinator->upstreams; *upstream; upstream++)
        upstream_close(*upstream);
}

const struct upstream *const *coordinator_upstreams(const struct coordinator *coordinator) {
    return (const struct upstream *const *)coordinator->upstreams;
}

const char *coordinator_usual_chain(const struct coordinator *coordinator) {
    for (struct upstream *const *upstream = coordinator->upstreams; *upstream; upstream++)
        if ((*upstream)->kind->check_address)
            return (*upstream)->kind->chain;
    return quantus_upstream.chain;
}
