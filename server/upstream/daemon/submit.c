// Sends a node the pool's blocks, each until it has answered.
#include <fnmatch.h>
#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/upstream/daemon/daemon.h"

enum {
    SEND_SECONDS = 30, // A node checks a block before it answers.
    RETRY_SECONDS = 1,
    QUIET_FAILURES = 2,  // So many may pass before the operator is told.
    NEW_TIP_SECONDS = 2, // By then a block that was taken has become the tip.
};

static void close_offer(struct daemon *node, double quiet_seconds) {
    free(node->offer.encoded);
    node->offer.encoded = NULL;
    node->offer.due = clock_steady() + quiet_seconds;
    daemon_hurry(node);
}

// A node that takes a block may judge it, whichever node it was first offered to.
bool daemon_hear_sent(struct line *line, const struct reply *reply, struct failure *failure) {
    struct watched *watched = blocks_find(line->node, line->node->offer.hash);
    if (watched)
        watched->role = FOLLOW_OWN;
    close_offer(line->node, NEW_TIP_SECONDS);
    return true;
}

static bool is_refusal(const struct daemon *node, const struct failure *failure) {
    for (const char *const *words = node->functions->undecided; *words; words++)
        if (fnmatch(*words, failure->cause.message, 0) == 0)
            return false;
    return true;
}

static void report_refusal(struct daemon *node, enum block_state state, const char *cause) {
    const struct upstream_host *host = node->upstream.host;
    struct watched *watched = blocks_find(node, node->offer.hash);
    if (!watched || watched->role != FOLLOW_OWN || watched->block.state != BLOCK_SUBMITTED)
        return;
    watched->block.state = state;
    block_set_reason(&watched->block, cause);
    host->refused(host->context, &watched->block);
}

// A refused block is still watched: the refusal may be of a second copy, after a lost answer.
static void on_send_failed(struct line *line, const struct failure *failure) {
    struct daemon *node = line->node;
    bool refused = failure->answered && is_refusal(node, failure);
    bool over = failure->answered || !upstream_is_on(&node->upstream, node->offer.header);
    struct error cause = failure->cause;
    text_to_ascii(cause.message);
    log_line(refused ? LOG_ERROR : LOG_WARNING, "upstream %s: %s: %s",
             upstream_name(&node->upstream),
             refused             ? "a block was refused"
             : failure->answered ? "a block was not taken for the best"
                                 : "a block has not got through",
             cause.message);
    unsigned earlier = node->offer.failures++;
    if (refused)
        report_refusal(node, BLOCK_ORPHANED, cause.message);
    else if (!failure->answered &&
             (earlier == QUIET_FAILURES || (over && earlier < QUIET_FAILURES)))
        report_refusal(node, BLOCK_SUBMITTED, cause.message);
    if (over)
        close_offer(node, 0);
    else
        node->offer.due = clock_steady() + RETRY_SECONDS;
}

void offers_tick(struct daemon *node, double now) {
    if (node->offer.encoded && now >= node->offer.due && !line_is_busy(&node->sending))
        node->functions->send(&node->sending, node->offer.encoded);
}

// Only the first solution on a tip can win, unless the node refuses it.
static bool is_forestalled(const struct daemon *node, const struct block *block, double now) {
    return (node->offer.encoded || now < node->offer.due) &&
           header_same_parent(block->job.algo, node->offer.header, block->job.template_bytes);
}

// Takes its text.
static void open_offer(struct daemon *node, struct offer offer) {
    free(node->offer.encoded);
    node->offer = offer;
    node->offer.due = 0;
    node->offer.failures = 0;
    line_abandon(&node->sending);
    offers_tick(node, 0);
}

static bool offer_block(struct daemon *node, struct block *block) {
    const struct upstream *upstream = &node->upstream;
    if (!upstream_is_on(upstream, block->job.template_bytes) ||
        is_forestalled(node, block, clock_steady()))
        return false;
    struct offer offer = {node->functions->encode(node, block)};
    if (!offer.encoded) {
        if (node->lamented != upstream->job.height)
            block_set_reason(block, "a solution on its tip cannot be sent, as its template is "
                                    "another node's or an earlier run's");
        node->lamented = upstream->job.height;
        return false;
    }
    memcpy(offer.header, block->job.template_bytes, HEADER_SIZE);
    memcpy(offer.hash, block->solution.hash, ID_SIZE);
    open_offer(node, offer);
    return true;
}

// One that is known is sent again, as it may be another node's only by mistake.
bool daemon_submit(struct upstream *upstream, struct block *block) {
    block->job.height = upstream->job.height;
    COPY_TEXT(block->genesis, upstream->network.genesis);
    return offer_block(daemon_of(upstream), block) && daemon_adopt(daemon_of(upstream), block);
}

void daemon_relay(struct upstream *upstream, const struct upstream *source) {
    struct offer offer = ((const struct daemon *)source)->offer;
    if (!upstream_is_on(upstream, offer.header))
        return;
    offer.encoded = strdup(offer.encoded);
    require(offer.encoded, "out of memory");
    open_offer(daemon_of(upstream), offer);
}

// A block of the last run may never have got through.
void offers_send_leftovers(struct daemon *node) {
    struct watched *watched;
    TAILQ_FOREACH (watched, &node->blocks, link) {
        if (!watched->offered && watched->role == FOLLOW_OWN &&
            watched->block.state == BLOCK_SUBMITTED)
            offer_block(node, &watched->block);
        watched->offered = true;
    }
}

void offers_start(struct daemon *node) {
    node->sending = (struct line){node, on_send_failed, SEND_SECONDS};
    line_open(&node->sending, &node->upstream, &node->login);
}

void offers_stop(struct daemon *node) {
    line_close(&node->sending);
    free(node->offer.encoded);
}
