// A Quantus node as an upstream: jobs and solutions go over its link, and its health and the fate
// of blocks come from its JSON-RPC.
#include <math.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/upstream/quantus/follower.h"
#include "server/upstream/quantus/health.h"
#include "server/upstream/quantus/link.h"

enum {
    // A node that has a job sends it as soon as it has the token.
    FIRST_JOB_SECONDS = 1,
    // A job that stands so long after its solution was sent has lost that solution.
    RESULT_SECONDS = 2,
    RPC_SECONDS = 5,
};

struct node {
    struct upstream upstream;
    struct node_link link;
    struct health health;
    struct follower follower;

    char job_id[NODE_JOB_ID_MAX]; // Empty until this connection has brought a job.
    bool height_is_fresh;         // The job's height was read after it came.
    double left_behind;           // When the chain was first seen to be past the job, or 0.
};

static struct node *node_of(struct upstream *upstream) {
    return CONTAINER_OF(upstream, struct node, upstream);
}

static bool is_alone(const struct node *node) {
    return node->health.lacks_peers && !node->upstream.settings->force_authoring;
}

static enum upstream_state diagnose(const struct node *node, double now, struct error *cause) {
    const struct upstream *upstream = &node->upstream;
    const struct health *health = &node->health;
    // With no answer since, only a new job shows that the node has got over what it last said.
    bool believed = !*health->failure.message || upstream->job_arrived <= health->answered;
    if (believed && health->syncing) {
        error_set(cause, "the node is syncing");
        return UPSTREAM_SYNCING;
    }
    if (believed && is_alone(node)) {
        error_set(cause, "the node has no peers");
        return UPSTREAM_NO_PEERS;
    }
    if (!*node->job_id)
        error_set(cause, "it is connected, and has sent no job");
    else if (node->left_behind > 0 &&
             now - node->left_behind > upstream->settings->failover_seconds)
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

static bool solves_current_job(const struct node *node, const struct followed *followed) {
    return !followed->suspected &&
           job_has_template(&followed->block.job, node->upstream.job.template_bytes);
}

// What was sent under another id or on another connection, or never, can still win.
static void send_solutions_again(struct node *node) {
    const struct followed *followed;
    TAILQ_FOREACH (followed, &node->follower.blocks, link)
        if (followed->block.state == BLOCK_SUBMITTED && solves_current_job(node, followed))
            link_send_solution(&node->link, node->job_id, followed->block.solution.nonce);
}

static void on_job(void *context, const struct node_job *job) {
    struct node *node = context;
    if (upstream_take_job(&node->upstream, job->template_bytes, &job->difficulty)) {
        // It is at least this, until the node has been asked.
        node->upstream.job.height = node->health.answered > 0 ? node->health.best + 1 : 0;
        node->height_is_fresh = false;
        node->left_behind = 0;
        node->job_id[0] = '\0';
        health_hurry(&node->health);
    }
    if (strcmp(node->job_id, job->id) != 0) {
        COPY_TEXT(node->job_id, job->id);
        send_solutions_again(node);
    }
    review(node, clock_steady());
}

static void on_lost(void *context, enum upstream_state state, const char *cause) {
    struct node *node = context;
    node->job_id[0] = '\0';
    upstream_set_state(&node->upstream, state, cause);
}

static void learn_height(struct node *node) {
    const struct health *health = &node->health;
    struct job *job = &node->upstream.job;
    if (!upstream_has_job(&node->upstream) || health->asked < node->upstream.job_arrived)
        return;
    if (!node->height_is_fresh)
        job->height = health->best + 1;
    node->height_is_fresh = true;
    // One block past it could be a race with the job that came with that block.
    if (health->best > job->height && node->left_behind == 0)
        node->left_behind = health->asked;
}

static void on_polled(void *context) {
    struct node *node = context;
    const struct health *health = &node->health;
    const char *failure = health->failure.message;
    COPY_TEXT(node->upstream.network, health->network);
    if (!*failure && !health->syncing && !is_alone(node)) {
        learn_height(node);
        follower_pass(&node->follower, health->best, health->asked);
    }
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
    link_tick(&node->link, now);
    health_tick(&node->health, now);
    review(node, now);
}

// Only a job's first solution can win, and a flood of others would fill the node's queue.
static bool is_forestalled(const struct node *node, const struct block *block) {
    const struct followed *other;
    TAILQ_FOREACH (other, &node->follower.blocks, link)
        if (!other->suspected && job_has_template(&other->block.job, block->job.template_bytes) &&
            (other->block.state != BLOCK_SUBMITTED ||
             clock_steady() - other->added < RESULT_SECONDS ||
             memcmp(other->block.solution.nonce, block->solution.nonce, SEAL_SIZE) == 0))
            return true;
    return false;
}

// With no connection the block is kept, in case the node comes back with the same job.
static bool node_submit(struct upstream *upstream, struct block *block) {
    struct node *node = node_of(upstream);
    if ((upstream_has_job(upstream) &&
         !job_has_template(&upstream->job, block->job.template_bytes)) ||
        is_forestalled(node, block))
        return false;
    if (*node->job_id)
        link_send_solution(&node->link, node->job_id, block->solution.nonce);
    follower_add(&node->follower, block);
    return true;
}

static void node_follow(struct upstream *upstream, const struct block *block) {
    follower_add(&node_of(upstream)->follower, block);
}

static void node_start(struct upstream *upstream, const struct upstream_past *past) {
    struct node *node = node_of(upstream);
    node->link =
        (struct node_link){.upstream = upstream, .context = node, .job = on_job, .lost = on_lost};
    node->health = (struct health){.context = node, .polled = on_polled};
    double timeout = fmin(RPC_SECONDS, upstream->settings->failover_seconds);
    link_start(&node->link);
    health_start(&node->health, upstream->host->loop, upstream->settings->rpc, timeout);
    follower_start(&node->follower, upstream, timeout);
    if (past->unsolved.algo)
        follower_suspect(&node->follower, &past->unsolved);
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
    .size = sizeof(struct node),
    .start = node_start,
    .tick = node_tick,
    .stop = node_stop,
    .submit = node_submit,
    .follow = node_follow,
    .check_address = chain_check_address,
};
