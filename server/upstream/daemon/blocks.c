// Sends a node the pool's blocks, and follows each until it is buried or another is in its place.
// An error decides nothing: the next pass asks again.
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/upstream/daemon/daemon.h"

enum {
    CALL_SECONDS = 30, // A node checks a block before it answers.
    RETRY_SECONDS = 1,
    NEW_TIP_SECONDS = 2, // By then a block that was taken has become the tip.
    PASS_SECONDS = 30,   // A new tip begins one sooner.
    HEIGHTS_A_PASS = 64, // A long search goes on in the next, and so holds up no other block.
};

static void report(const struct daemon *node, const struct block *block) {
    const struct upstream_host *host = node->upstream.host;
    host->followed(host->context, block);
}

static struct watched *find(const struct daemon *node, const uint8_t *hash) {
    struct watched *watched;
    TAILQ_FOREACH (watched, &node->blocks, link)
        if (watched->role != FOLLOW_LOST &&
            memcmp(watched->block.solution.hash, hash, ID_SIZE) == 0)
            return watched;
    return NULL;
}

void daemon_follow(struct upstream *upstream, const struct block *block, enum following role) {
    struct daemon *node = daemon_of(upstream);
    struct watched *watched = allocate(sizeof *watched);
    *watched = (struct watched){*block, role};
    TAILQ_INSERT_TAIL(&node->blocks, watched, link);
    node->pass_due = 0;
}

static void close_offer(struct daemon *node, double quiet_seconds) {
    free(node->offer.encoded);
    node->offer.encoded = NULL;
    node->offer.due = clock_steady() + quiet_seconds;
    daemon_hurry(node);
}

void daemon_hear_sent(struct line *line) {
    close_offer(line->node, NEW_TIP_SECONDS);
}

static bool is_refusal(const struct daemon *node, const struct failure *failure) {
    for (const char *const *words = node->functions->undecided; *words; words++)
        if (strstr(failure->cause.message, *words))
            return false;
    return true;
}

// A refused block is still watched: the refusal may be of a second copy, after a lost answer.
static void on_send_failed(struct line *line, const struct failure *failure) {
    struct daemon *node = line->node;
    struct watched *watched = find(node, node->offer.hash);
    bool refused = failure->answered && is_refusal(node, failure);
    struct error cause = failure->cause;
    text_to_ascii(cause.message);
    log_line(refused ? LOG_ERROR : LOG_WARNING, "upstream %s: %s: %s",
             upstream_name(&node->upstream),
             refused             ? "a block was refused"
             : failure->answered ? "a block was not taken for the best"
                                 : "a block has not got through",
             cause.message);
    if (refused && watched && watched->role == FOLLOW_OWN &&
        watched->block.state == BLOCK_SUBMITTED) {
        watched->block.state = BLOCK_ORPHANED;
        report(node, &watched->block);
    }
    if (failure->answered || !upstream_is_on(&node->upstream, node->offer.header))
        close_offer(node, 0);
    else
        node->offer.due = clock_steady() + RETRY_SECONDS;
}

static void send_offer(struct daemon *node, double now) {
    if (node->offer.encoded && now >= node->offer.due && !line_is_busy(&node->sending))
        node->functions->send(&node->sending, node->offer.encoded);
}

// Only the first solution on a tip can win, unless the node refuses it.
static bool is_forestalled(const struct daemon *node, const struct block *block, double now) {
    return (node->offer.encoded || now < node->offer.due) &&
           header_same_parent(block->job.algo, node->offer.header, block->job.template_bytes);
}

// One that is known is sent again, as it may have been stored just before a crash, or be another
// node's only by mistake.
bool daemon_submit(struct upstream *upstream, struct block *block) {
    struct daemon *node = daemon_of(upstream);
    double now = clock_steady();
    if (!upstream_is_on(upstream, block->job.template_bytes) || is_forestalled(node, block, now))
        return false;
    char *encoded = node->functions->encode(node, block);
    if (!encoded)
        return false;
    free(node->offer.encoded);
    node->offer = (struct offer){.encoded = encoded};
    memcpy(node->offer.header, block->job.template_bytes, HEADER_SIZE);
    memcpy(node->offer.hash, block->solution.hash, ID_SIZE);
    line_abandon(&node->sending);
    send_offer(node, now);
    block->job.height = upstream->job.height;
    return daemon_adopt(node, block);
}

bool daemon_adopt(struct daemon *node, const struct block *block) {
    bool known = find(node, block->solution.hash);
    if (!known)
        daemon_follow(&node->upstream, block, FOLLOW_OWN);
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
    if (!(node->current = watched))
        upstream_set_warning(&node->upstream, "");
    else if (watched->role == FOLLOW_LOST)
        node->functions->search(&node->following, watched->block.job.height);
    else
        node->functions->locate(&node->following, &watched->block);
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
        report(node, block);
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
        report(node, &block);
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

static void on_follow_failed(struct line *line, const struct failure *failure) {
    struct error warning;
    error_set(&warning, "blocks cannot be followed for now: %s", failure->cause.message);
    upstream_set_warning(&line->node->upstream, warning.message);
    line->node->pass_due = clock_steady() + RETRY_SECONDS;
}

void blocks_tick(struct daemon *node, double now) {
    send_offer(node, now);
    if (node->upstream.state != UPSTREAM_READY || now < node->pass_due ||
        line_is_busy(&node->following))
        return;
    node->pass_due = now + PASS_SECONDS;
    visit(node, TAILQ_FIRST(&node->blocks));
}

void blocks_start(struct daemon *node) {
    TAILQ_INIT(&node->blocks);
    node->sending = (struct line){node, on_send_failed, CALL_SECONDS};
    node->following = (struct line){node, on_follow_failed, CALL_SECONDS};
    line_open(&node->sending, &node->upstream, &node->login);
    line_open(&node->following, &node->upstream, &node->login);
}

void blocks_stop(struct daemon *node) {
    line_close(&node->sending);
    line_close(&node->following);
    free(node->offer.encoded);
    for (struct watched *watched = TAILQ_FIRST(&node->blocks); watched;)
        watched = forget(node, watched);
}
