// Follows each of the pool's blocks until it is buried, or another is buried in its place.
// An error decides nothing: the next pass asks again.
#include <math.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/upstream/daemon/daemon.h"

enum {
    CALL_SECONDS = 30,
    RETRY_SECONDS = 1,
    PASS_SECONDS = 30,   // A new tip begins one sooner.
    HEIGHTS_A_PASS = 64, // A long search goes on in the next, and so holds up no other block.
};

void blocks_report(const struct daemon *node, const struct block *block) {
    const struct upstream_host *host = node->upstream.host;
    host->followed(host->context, block);
}

struct watched *blocks_find(const struct daemon *node, const uint8_t *hash) {
    struct watched *watched;
    TAILQ_FOREACH (watched, &node->blocks, link)
        if (watched->role != FOLLOW_LOST &&
            memcmp(watched->block.solution.hash, hash, ID_SIZE) == 0)
            return watched;
    return NULL;
}

static struct watched *watch(struct daemon *node, const struct block *block, enum following role) {
    struct watched *watched = allocate(sizeof *watched);
    *watched = (struct watched){*block, role};
    TAILQ_INSERT_TAIL(&node->blocks, watched, link);
    node->pass_due = 0;
    return watched;
}

void daemon_follow(struct upstream *upstream, const struct block *block, enum following role) {
    watch(daemon_of(upstream), block, role)->offered = role != FOLLOW_OWN;
}

bool daemon_adopt(struct daemon *node, const struct block *block) {
    bool known = blocks_find(node, block->solution.hash);
    if (!known)
        watch(node, block, FOLLOW_OWN)->offered = true;
    return !known;
}

static struct watched *forget(struct daemon *node, struct watched *watched) {
    struct watched *next = TAILQ_NEXT(watched, link);
    TAILQ_REMOVE(&node->blocks, watched, link);
    free(watched);
    return next;
}

// A search looks at the heights from its job's to the best that the node had when it began.
static bool is_searched_out(const struct daemon *node, struct watched *search) {
    const struct upstream_host *host = node->upstream.host;
    search->last = search->last ? search->last : node->best;
    bool done = !node->functions->search || search->block.job.height > search->last;
    if (done)
        host->searched(host->context, search->block.job.id);
    return done;
}

static void visit(struct daemon *node, struct watched *watched) {
    node->best = node->upstream.job.height - 1;
    // A node that has not come so far has nothing to say.
    while (watched) {
        if (watched->role == FOLLOW_LOST && is_searched_out(node, watched))
            watched = forget(node, watched);
        else if (watched->block.job.height > node->best)
            watched = TAILQ_NEXT(watched, link);
        else
            break;
    }
    if (!(node->current = watched)) {
        if (!node->pass_failed)
            upstream_set_warning(&node->upstream, "");
    } else if (watched->role == FOLLOW_LOST) {
        node->functions->search(&node->following, watched->block.job.height);
    } else {
        node->functions->locate(&node->following, &watched->block);
    }
}

static void place(struct block *block, const struct sighting *sighting) {
    block->chain_hash_size = sighting ? ID_SIZE : 0;
    if (!sighting)
        return;
    memcpy(block->chain_hash, sighting->id, ID_SIZE);
    if (sighting->reward) {
        block->reward = sighting->reward;
        block->reward_source = REWARD_READ;
    }
}

// The best height was read before the answer, so a block is at least as deep as it seems.
void daemon_hear_place(struct line *line, const struct sighting *sighting) {
    struct daemon *node = line->node;
    struct watched *watched = node->current;
    struct block *block = &watched->block;
    bool buried = node->best - block->job.height + 1 >= node->upstream.settings->confirmations;
    enum block_state state = sighting ? (buried ? BLOCK_FINAL : BLOCK_CONFIRMED)
                                      : (buried ? BLOCK_ORPHANED : BLOCK_SUBMITTED);
    // Any node can find a block final, and nothing less undoes an orphan.
    bool judged = watched->role == FOLLOW_OWN && block->state != BLOCK_ORPHANED;
    if (state == BLOCK_FINAL || (judged && state != block->state)) {
        block->state = state;
        place(block, sighting);
        blocks_report(node, block);
    }
    visit(node, buried ? forget(node, watched) : TAILQ_NEXT(watched, link));
}

static void recover(struct daemon *node, struct block block, const struct sighting *sighting) {
    struct job *job = &block.job;
    header_part(job->algo, sighting->header, job->template_bytes, block.solution.nonce);
    job->algo->hash(job->template_bytes, block.solution.nonce, block.solution.hash);
    // It is of a later job than the last that was stored, and may have had an easier target.
    if (!algo_solves(job->algo, block.solution.hash, job->difficulty.target) &&
        !difficulty_of_target(job->algo, block.solution.hash, &job->difficulty))
        return;
    block.state = BLOCK_CONFIRMED;
    place(&block, sighting);
    if (daemon_adopt(node, &block))
        blocks_report(node, &block);
}

void daemon_hear_search(struct line *line, const struct sighting *sighting) {
    struct daemon *node = line->node;
    struct watched *search = node->current;
    if (sighting)
        recover(node, search->block, sighting);
    bool yields = ++search->block.job.height % HEIGHTS_A_PASS == 0;
    if (yields)
        node->pass_due = 0;
    visit(node, yields ? TAILQ_NEXT(search, link) : search);
}

// A node may have pruned one block, and still know the next.
static void on_follow_failed(struct line *line, const struct failure *failure) {
    struct daemon *node = line->node;
    struct error warning;
    error_set(&warning, "blocks cannot be followed for now: %s", failure->cause.message);
    upstream_set_warning(&node->upstream, warning.message);
    node->pass_failed = true;
    node->pass_due = fmin(node->pass_due, clock_steady() + RETRY_SECONDS);
    if (node->upstream.state == UPSTREAM_READY)
        visit(node, TAILQ_NEXT(node->current, link));
}

void blocks_tick(struct daemon *node, double now) {
    if (node->upstream.state != UPSTREAM_READY || now < node->pass_due ||
        line_is_busy(&node->following))
        return;
    node->pass_due = now + PASS_SECONDS;
    node->pass_failed = false;
    offers_send_leftovers(node);
    visit(node, TAILQ_FIRST(&node->blocks));
}

void blocks_start(struct daemon *node) {
    TAILQ_INIT(&node->blocks);
    node->following = (struct line){node, on_follow_failed, CALL_SECONDS};
    line_open(&node->following, &node->upstream, &node->login);
}

void blocks_stop(struct daemon *node) {
    line_close(&node->following);
    for (struct watched *watched = TAILQ_FIRST(&node->blocks); watched;)
        watched = forget(node, watched);
}
