// A Quantus node as an upstream: jobs and solutions go over its link, and its health and the fate
// of blocks come from its JSON-RPC.
#include <math.h>

#include "common/clock.h"
#include "common/memory.h"
#include "kernels/table.h"
#include "server/upstream/quantus/follower.h"
#include "server/upstream/quantus/link.h"

enum {
    // A node that has a job sends it as soon as it has the token.
    FIRST_JOB_SECONDS = 1,
    // A job that stands so long after its solution was sent has lost that solution.
    RESEND_SECONDS = 2,
    RPC_SECONDS = 5,
};

struct node {
    struct upstream upstream;
    struct node_link link;
    struct health health;
    struct follower follower;

    char job_id[NODE_JOB_ID_MAX]; // Empty until this connection has brought a job.
    bool height_is_fresh;         // The job's height was read after it came.
    double dead_by;               // Set once the chain is seen to be past the job.
    double solution_sent;
};

static struct node *node_of(struct upstream *upstream) {
    return CONTAINER_OF(upstream, struct node, upstream);
}

static bool is_alone(const struct node *node) {
    return node->health.facts.lacks_peers && !node->upstream.settings->force_authoring;
}

static enum upstream_state diagnose(const struct node *node, double now, struct error *cause) {
    const struct upstream *upstream = &node->upstream;
    const struct health *health = &node->health;
    // With no answer since, only a new job shows that the node has got over what it last said.
    bool believed = !*health->failure.message || upstream->job_arrived <= health->facts.asked;
    if (believed && health->facts.syncing) {
        error_set(cause, "the node is syncing");
        return UPSTREAM_SYNCING;
    }
    if (believed && is_alone(node)) {
        error_set(cause, "the node has no peers");
        return UPSTREAM_NO_PEERS;
    }
    if (!*node->job_id)
        error_set(cause, "it is connected, and has sent no job");
    else if (now >= node->dead_by)
        error_set(cause, "it is connected, and has sent no new job though its chain has moved on");
    else if (!upstream_job_is_old(upstream, now, cause))
        return UPSTREAM_READY;
    return UPSTREAM_MUTE;
}

// A node acknowledges a token only by not hanging up, so until then the last state stands.
static void review(struct node *node, double now) {
    const struct node_link *link = &node->link;
    if (link->opened == 0 || (!*node->job_id && now - link->opened < FIRST_JOB_SECONDS))
        return;
    struct error cause = {""};
    upstream_set_state(&node->upstream, diagnose(node, now, &cause), cause.message);
}

// What was sent under another id, or lost, or never sent, can win for as long as its job stands.
static void send_solution(struct node *node) {
    const struct followed *found =
        follower_find(&node->follower, node->upstream.job.template_bytes);
    node->solution_sent = clock_steady();
    if (*node->job_id && found && found->block.state == BLOCK_SUBMITTED)
        link_send_solution(&node->link, node->job_id, found->block.solution.nonce);
}

static void on_job(void *context, const struct node_job *job) {
    struct node *node = context;
    const struct health_facts *facts = &node->health.facts;
    if (upstream_take_job(&node->upstream, job->template_bytes, &job->difficulty)) {
        // It is at least this, until the node has been asked.
        node->upstream.job.height = facts->asked > 0 ? facts->best + 1 : 0;
        node->height_is_fresh = false;
        node->dead_by = INFINITY;
        node->job_id[0] = '\0';
        health_hurry(&node->health);
    }
    if (strcmp(node->job_id, job->id) != 0) {
        COPY_TEXT(node->job_id, job->id);
        send_solution(node);
    }
    review(node, clock_steady());
}

static void on_lost(void *context, enum upstream_state state, const char *cause) {
    struct node *node = context;
    node->job_id[0] = '\0';
    upstream_set_state(&node->upstream, state, cause);
}

static void learn_height(struct node *node, bool in_touch) {
    const struct health_facts *facts = &node->health.facts;
    struct job *job = &node->upstream.job;
    if (!upstream_has_job(&node->upstream) || facts->asked < node->upstream.job_arrived)
        return;
    if (!node->height_is_fresh && in_touch) {
        job->height = facts->best + 1;
        node->height_is_fresh = true;
    }
    // One block past it could be a race with the job that came with that block.
    double patience = in_touch ? node->upstream.settings->failover_seconds : 0;
    if (node->height_is_fresh && facts->best > job->height)
        node->dead_by = fmin(node->dead_by, facts->asked + patience);
}

static void on_polled(void *context) {
    struct node *node = context;
    const struct health_facts *facts = &node->health.facts;
    const char *failure = node->health.failure.message;
    bool in_touch = !facts->syncing && !is_alone(node);
    COPY_TEXT(node->upstream.network, facts->network);
    if (!*failure)
        learn_height(node, in_touch);
    if (!*failure && in_touch)
        follower_pass(&node->follower, facts);
    struct error warning = {""};
    if (*failure || *node->follower.failure.message)
        error_set(&warning, "blocks cannot be followed for now: %s",
                  *failure ? failure : node->follower.failure.message);
    upstream_set_warning(&node->upstream, warning.message);
    review(node, clock_steady());
}

static void node_tick(struct upstream *upstream, double now) {
    struct node *node = node_of(upstream);
    // If it is the stream that is stuck and not the node, a new one cures it.
    if (upstream->state == UPSTREAM_MUTE && node->link.opened > 0 &&
        now - node->link.opened > upstream->settings->job_seconds) {
        link_hang_up(&node->link);
        node->job_id[0] = '\0';
    }
    if (upstream->state == UPSTREAM_READY && now - node->solution_sent > RESEND_SECONDS)
        send_solution(node);
    link_tick(&node->link, now);
    health_tick(&node->health, now);
    review(node, now);
}

// Only a job's first solution can win, and a flood of others would fill the node's queue. With no
// connection the block is kept, in case the node comes back with the same job.
static bool node_submit(struct upstream *upstream, struct block *block) {
    struct node *node = node_of(upstream);
    const uint8_t *template_bytes = block->job.template_bytes;
    if ((upstream_has_job(upstream) && !job_has_template(&upstream->job, template_bytes)) ||
        follower_find(&node->follower, template_bytes))
        return false;
    COPY_TEXT(block->genesis, node->health.facts.genesis);
    struct followed *followed = follower_add(&node->follower, block, FOLLOW_OWN);
    followed->height_is_old = !node->height_is_fresh && *node->health.failure.message;
    send_solution(node);
    return true;
}

static void node_follow(struct upstream *upstream, const struct block *block, enum following role) {
    follower_add(&node_of(upstream)->follower, block, role);
}

static void node_start(struct upstream *upstream, const struct chain_tip *tip) {
    struct node *node = node_of(upstream);
    node->link =
        (struct node_link){.upstream = upstream, .context = node, .job = on_job, .lost = on_lost};
    node->health = (struct health){.context = node, .polled = on_polled};
    double timeout = fmin(RPC_SECONDS, upstream->settings->failover_seconds);
    link_start(&node->link);
    health_start(&node->health, upstream->host->loop, upstream->settings->rpc, timeout);
    follower_start(&node->follower, upstream, timeout);
}

static void node_stop(struct upstream *upstream) {
    struct node *node = node_of(upstream);
    link_stop(&node->link);
    health_stop(&node->health);
    follower_stop(&node->follower);
}

const struct upstream_kind quantus_upstream = {
    .name = "quantus",
    .chain = "quantus",
    .algo = &qpow_algo,
    .size = sizeof(struct node),
    .start = node_start,
    .tick = node_tick,
    .stop = node_stop,
    .submit = node_submit,
    .follow = node_follow,
    .check_files = link_check_files,
    .check_address = chain_check_address,
};
