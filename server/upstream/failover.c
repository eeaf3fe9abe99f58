// The coordinator's upstreams: which of them is mined, and on which network.
#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/blocks.h"
#include "db/load.h"
#include "server/coordinator/private.h"

struct upstream *upstreams_find(const struct coordinator *coordinator, const char *name) {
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

// From now on, a node of any other network is refused.
static void take_network(struct coordinator *coordinator, const struct upstream *mined) {
    if (coordinator->network_is_stored || !*mined->network.genesis)
        return;
    coordinator->network = mined->network;
    coordinator->network_is_stored = true;
    store_network(coordinator->writer, mined->job.chain, &mined->network);
}

void upstreams_review(void *context) {
    struct coordinator *coordinator = context;
    struct upstream *chosen = ledger_is_superseded(coordinator) ? NULL : choose(coordinator);
    if (chosen && chosen->state == UPSTREAM_STARTING)
        return;
    if (chosen && chosen != coordinator->mined)
        log_info("mining %s on %s%s", chosen->job.algo->name, upstream_name(chosen),
                 chosen->kind->worthless ? ", whose blocks are worthless" : "");
    else if (!chosen && coordinator->mined)
        log_warning("mining has stopped, as %s", ledger_is_superseded(coordinator)
                                                     ? "this server is superseded"
                                                     : "no upstream is ready");
    if (chosen)
        take_network(coordinator, chosen);
    coordinator->mined = chosen;
    jobs_announce(coordinator, chosen ? &chosen->job : NULL);
    if (chosen && (coordinator->starved || coordinator->revision != chosen->revision)) {
        coordinator->starved = false;
        coordinator->revision = chosen->revision;
        work_reconsider(coordinator);
        miners_notify(coordinator);
    }
}

bool upstreams_mint(struct coordinator *coordinator, struct unique_header *unique) {
    struct upstream *upstream = coordinator->mined;
    if (!upstream)
        return false;
    *unique = (struct unique_header){
        .extranonce = pool_serial(&coordinator->pool, clock_now()),
        .revision = upstream->revision,
        .stride = upstream_nonce_factor(upstream),
    };
    bool made = upstream->kind->make_header(upstream, unique->extranonce, unique->header);
    coordinator->starved |= !made;
    return made;
}

static void hear_searched(void *context, const struct upstream *upstream, uint64_t height) {
    struct coordinator *coordinator = context;
    if (height <= coordinator->searched ||
        strcmp(upstream->network.genesis, coordinator->network.genesis) != 0)
        return;
    coordinator->searched = height;
    store_searched_height(coordinator->writer, upstream->job.chain, height);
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

// All nodes of a pool are on one chain. The pool is tied to a network by its first share there, and
// until it has a block, the settings can correct which that was.
static void load_chain(struct coordinator *coordinator, struct db *db,
                       const struct upstream_settings *settings) {
    struct chain_record *chain = &coordinator->chain;
    char named[GENESIS_TEXT_SIZE] = "";
    for (const struct upstream_settings *next = settings; *next->section.name; next++) {
        if (next->kind->chain)
            *chain = chain_load(db, next->kind->chain);
        if (next->genesis.given)
            hex_encode(next->genesis.digest, sizeof next->genesis.digest, named);
    }
    if (*chain->network.genesis && (chain->has_blocks || (chain->mined && !*named)))
        coordinator->network = chain->network;
    else
        COPY_TEXT(coordinator->network.genesis, named);
}

void upstreams_open(struct coordinator *coordinator, uv_loop_t *loop, struct db *db) {
    coordinator->host = (struct upstream_host){
        .loop = loop,
        .algo = coordinator->settings.algo,
        .identity = coordinator->keys.identity,
        .tag = coordinator->pool.prefixes.own,
        .context = coordinator,
        .chain = &coordinator->chain,
        .network = &coordinator->network,
        .changed = upstreams_review,
        .followed = blocks_hear_change,
        .refused = blocks_hear_refusal,
        .found = blocks_hear_found,
        .searched = hear_searched,
        .forwarded = count_forward,
        .hashrate = hashrate,
    };
    const struct upstream_settings *settings = coordinator->settings.upstreams;
    load_chain(coordinator, db, settings);
    for (struct upstream **upstream = coordinator->upstreams; *settings->section.name; settings++) {
        const char *name = settings->section.name;
        struct chain_tip tip = load_chain_tip(db, name, coordinator->host.algo);
        *upstream = upstream_open(settings, &coordinator->host, &tip);
        load_forward_totals(db, name, (*upstream++)->forwarded);
        if (settings->kind->worthless && load_has_mined_for_real(db))
            log_warning(
                "this pool has mined a real chain, and is now on the %s: is --config missing?",
                name);
    }
    blocks_resume(coordinator, db);
}

void upstreams_start(struct coordinator *coordinator) {
    // The last run's job goes on for now if its upstream might announce it again. A public pool's
    // was for one connection.
    const struct pool_job *last = coordinator->pool.mining;
    const struct upstream *upstream = last ? upstreams_find(coordinator, last->job.upstream) : NULL;
    if (!upstream || ledger_is_superseded(coordinator) || !*last->job.chain ||
        strcmp(last->job.chain, upstream->job.chain) != 0)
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
