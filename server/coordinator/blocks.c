// What becomes of the pool's blocks: they are sent, stored, followed, settled and told of.
#include <inttypes.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "db/blocks.h"
#include "db/load.h"
#include "server/coordinator/private.h"
#include "server/payouts/settlement.h"

// For so long an orphan is given another look, in case it was judged on the wrong network.
#define ORPHAN_MEMORY (7 * 86400 * MICROSECONDS)

// People are told of a block once it is stored, as only then has it the id that commands take.
struct block_write {
    struct coordinator *coordinator;
    struct block block;
    struct credit_terms terms;
    struct block_origin origin;
    bool by_other_copy;
    int64_t id;
};

#define OTHER_COPY_WORDS                                                                           \
    "a block on the chain was mined by a run of the pool that these books lack, so if a standby "  \
    "has taken over, use that and stop this server"

static struct block_write *queue(struct coordinator *coordinator, const struct block *block,
                                 write_apply *apply, write_done *done) {
    struct block_write *write = writer_add(coordinator->writer, apply, sizeof *write, done, NULL);
    *write = (struct block_write){coordinator, *block, coordinator->settings.terms};
    return write;
}

static struct block_name name_of(const struct block_write *write, bool stored) {
    const struct job *job = &write->block.job;
    return block_name(job->upstream, stored ? write->id : 0, job->height, write->block.worthless);
}

static bool can_follow(const struct upstream *upstream, const struct job *job) {
    return upstream && upstream->kind->follow && strcmp(upstream->job.chain, job->chain) == 0;
}

// Has every node of the block's chain follow it, but for the one that is its own.
static void add_witnesses(const struct coordinator *coordinator, const struct block *block,
                          const struct upstream *owner) {
    for (struct upstream *const *upstream = coordinator->upstreams; *upstream; upstream++)
        if (*upstream != owner && can_follow(*upstream, &block->job))
            (*upstream)->kind->follow(*upstream, block, FOLLOW_WITNESS);
}

// A block whose upstream has been renamed or removed goes to another of its chain.
static void follow(void *context, const struct block *block) {
    const struct coordinator *coordinator = context;
    const struct job *job = &block->job;
    struct upstream *owner = upstreams_find(coordinator, job->upstream);
    for (size_t i = 0; !can_follow(owner, job) && coordinator->upstreams[i]; i++)
        owner = coordinator->upstreams[i];
    if (block->state == BLOCK_ORPHANED)
        owner = NULL;
    else if (can_follow(owner, job))
        owner->kind->follow(owner, block, FOLLOW_OWN);
    else
        log_warning("%s's block at height %" PRIu64
                    " cannot be followed until there is a %s upstream",
                    job->upstream, job->height, job->chain);
    add_witnesses(coordinator, block, owner);
}

void blocks_resume(struct coordinator *coordinator, struct db *db) {
    load_followed_blocks(db, coordinator->started - ORPHAN_MEMORY, follow, coordinator);
}

static void write_update(struct db *db, void *payload) {
    struct block_write *write = payload;
    write->id = block_update(db, &write->block);
    settle_blocks(db, NULL);
}

static void tell_state(void *payload, bool stored) {
    const struct block *block = &((const struct block_write *)payload)->block;
    log_info("%s is %s%s%s", name_of(payload, stored).text,
             block->state == BLOCK_SUBMITTED ? "no longer in the chain, for now"
                                             : block_state_names[block->state],
             *block->reason ? ": " : "", block->reason);
}

void blocks_hear_change(void *coordinator, const struct block *block) {
    queue(coordinator, block, write_update, tell_state);
}

static void tell_refusal(void *payload, bool stored) {
    const struct block_write *write = payload;
    struct alert alert = alert_of(
        ALERT_BLOCK_REFUSED,
        stored && write->id ? decimal_text((uint64_t)write->id).text : write->block.job.upstream,
        "%s %s: %s", name_of(write, stored).text,
        write->block.state == BLOCK_ORPHANED ? "was refused" : "has not reached its node",
        write->block.reason);
    log_error("%s", alert.message);
    watch_tell(write->coordinator, &alert);
}

void blocks_hear_refusal(void *coordinator, const struct block *block) {
    queue(coordinator, block, write_update, tell_refusal);
}

static void write_found(struct db *db, void *payload) {
    struct block_write *write = payload;
    write->id = block_add_found(db, &write->block, write->origin, write->terms,
                                write->by_other_copy ? OTHER_COPY_WORDS : "");
}

// If the disk is failing the block may yet be stored, and following one that is not does no harm.
static void follow_found(void *payload, bool stored) {
    const struct block_write *write = payload;
    struct coordinator *coordinator = write->coordinator;
    if (coordinator->watch.dismissed || (stored && !write->id))
        return;
    follow(coordinator, &write->block);
    coordinator->watch.look_due = 0;
    if (stored && write->by_other_copy)
        timeline_doubt(&coordinator->timeline, coordinator->writer, OTHER_COPY_WORDS);
}

void blocks_hear_found(void *context, const struct block *block, struct block_origin origin) {
    struct coordinator *coordinator = context;
    struct block_write *write = queue(coordinator, block, write_found, follow_found);
    write->origin = origin;
    write->by_other_copy = origin.run && !timeline_has_run(&coordinator->timeline, origin.run);
}

static void write_solved(struct db *db, void *payload) {
    struct block_write *write = payload;
    write->id = block_add(db, &write->block, write->terms);
    settle_blocks(db, NULL);
}

static void tell_solved(void *payload, bool stored) {
    const struct block *block = &((const struct block_write *)payload)->block;
    log_info("%s found %s, at difficulty %s", *block->worker ? block->worker : "a miner",
             name_of(payload, stored).text, block->job.difficulty.decimal);
}

// If the upstream does not take it, the block has a reason only if it would have been a good one.
static bool offer(struct coordinator *coordinator, struct upstream *upstream, struct block *block) {
    if (!upstream || strcmp(block->job.chain, upstream->job.chain) != 0 ||
        !upstream->kind->submit(upstream, block))
        return false;
    block->worthless = upstream->kind->worthless;
    add_witnesses(coordinator, block, upstream);
    for (struct upstream **other = coordinator->upstreams; upstream->kind->relay && *other; other++)
        if (*other != upstream && (*other)->kind == upstream->kind)
            (*other)->kind->relay(*other, upstream);
    queue(coordinator, block, write_solved, tell_solved);
    return true;
}

static struct block block_of(const struct job *job, const struct signed_lease *lease,
                             const struct solution *solution, int64_t now) {
    struct block block = {.job = *job, .solution = *solution, .time = now};
    memcpy(block.job.template_bytes, lease->terms.template_bytes, TEMPLATE_MAX);
    COPY_TEXT(block.worker, lease->worker);
    return block;
}

void blocks_submit(struct coordinator *coordinator, const struct job *job,
                   const struct signed_lease *lease, const struct solution *solution, int64_t now) {
    struct block block = block_of(job, lease, solution, now);
    if (!offer(coordinator, upstreams_find(coordinator, job->upstream), &block) && *block.reason)
        blocks_hear_refusal(coordinator, &block);
}

void blocks_submit_late(struct coordinator *coordinator, const struct signed_lease *lease,
                        const struct solution *solution, int64_t now) {
    struct block lost = {0};
    bool taken = false;
    for (struct upstream **upstream = coordinator->upstreams; *upstream; upstream++) {
        const struct job *job = &(*upstream)->job;
        if (!*job->chain || job->algo != lease->terms.algo || !upstream_has_job(*upstream) ||
            !algo_solves(job->algo, solution->hash, job->difficulty.target))
            continue;
        struct block block = block_of(job, lease, solution, now);
        block.job.id = lease->job;
        block.job.created = now;
        taken |= offer(coordinator, *upstream, &block);
        lost = *block.reason ? block : lost;
    }
    if (!taken && *lost.reason)
        blocks_hear_refusal(coordinator, &lost);
}
