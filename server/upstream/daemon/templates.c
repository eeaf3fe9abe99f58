// Keeps a node's job current. One connection polls for the tip, which also shows that the node is
// alive, and now and then for a template. Another waits in a long poll, to learn of a new tip at
// once.
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/upstream/daemon/daemon.h"

// A Bitcoin node keeps a thread on a long poll that has been given up, and has only four. So a long
// poll is given up only when the tip has moved, which has freed that thread.
enum { LONG_POLL_SECONDS = 86400 };

static void on_failed(struct node_connection *connection, const struct node_failure *failure) {
    connection->node->template_due = 0; // It may come back having forgotten what it gave.
    connection->node->knows_network = false;
    upstream_set_state(&connection->node->upstream, failure->state, failure->cause.message);
}

// The upstream's state is left alone: if the failure matters, the polling connection will meet it
// too.
static void on_long_poll_failed(struct node_connection *connection,
                                const struct node_failure *failure) {
    connection->node->poll_id[0] = '\0';
    connection->node->knows_network = false;
}

static bool is_tip(const struct upstream *upstream, const uint8_t *id) {
    const struct job *job = &upstream->job;
    return upstream_has_job(upstream) &&
           memcmp(header_parent(job->algo, job->template_bytes), id, ID_SIZE) == 0;
}

static void wait_for_change(struct daemon *node) {
    if (*node->poll_id && !rpc_is_busy(node->long_poll.rpc))
        node->functions->ask_template(&node->long_poll, node->poll_id);
}

void daemon_on_network(struct node_connection *connection) {
    struct daemon *node = connection->node;
    node->upstream.network = node->asked_network;
    node->knows_network = !upstream_is_foreign(&node->upstream);
    if (node->knows_network)
        node->functions->ask_tip(connection);
    else
        upstream_set_state(&node->upstream, UPSTREAM_REFUSED, "");
}

void daemon_on_tip(struct node_connection *connection, const uint8_t id[ID_SIZE]) {
    struct daemon *node = connection->node;
    if (node->upstream.state == UPSTREAM_READY && is_tip(&node->upstream, id) &&
        clock_steady() < node->template_due)
        wait_for_change(node);
    else
        node->functions->ask_template(connection, NULL);
}

static void begin_job(struct node_connection *connection, const struct node_template *fetched,
                      const struct difficulty *difficulty) {
    struct daemon *node = connection->node;
    upstream_take_job(&node->upstream, fetched->revision.header_template.header, difficulty);
    node->upstream.job.height = fetched->height;
    node->pass_due = 0;
    // What the other connection has asked may be older, and would undo this.
    rpc_abandon(connection == &node->polling ? node->long_poll.rpc : node->polling.rpc);
    wait_for_change(node);
}

static bool has_changed(const struct upstream *upstream, const struct template_revision *revision) {
    const struct header_template *last =
        &upstream_revision(upstream, upstream->revision)->header_template;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): both began as zeros.
    return memcmp(last, &revision->header_template, sizeof *last) != 0;
}

bool daemon_on_template(struct node_connection *connection, struct node_template *fetched,
                        struct node_failure *failure) {
    struct daemon *node = connection->node;
    struct upstream *upstream = &node->upstream;
    struct difficulty difficulty;
    // Only the polling connection asks whether the node is fit to be mined.
    if (connection == &node->long_poll && upstream->state != UPSTREAM_READY) {
        free(fetched->revision.body);
        return true;
    }
    if (!difficulty_of_target(upstream->job.algo, fetched->target, &difficulty)) {
        free(fetched->revision.body);
        return fail(&failure->cause, "the target is zero");
    }
    double now = clock_steady();
    bool moved = !upstream_has_job(upstream) ||
                 !upstream_is_on(upstream, fetched->revision.header_template.header) ||
                 memcmp(upstream->job.difficulty.target, fetched->target, ID_SIZE) != 0;
    bool due = moved || now >= node->template_due;
    COPY_TEXT(node->poll_id, fetched->poll_id);
    if (due)
        node->template_due = now + upstream->settings->refresh_seconds;
    if (moved || (due && has_changed(upstream, &fetched->revision)))
        upstream_publish(upstream, &fetched->revision);
    else
        free(fetched->revision.body);
    if (moved)
        begin_job(connection, fetched, &difficulty);
    upstream_set_state(upstream, UPSTREAM_READY, "");
    node->knows_network &= upstream->state == UPSTREAM_READY;
    return true;
}

void templates_tick(struct daemon *node, double now) {
    if (now < node->ask_due || rpc_is_busy(node->polling.rpc))
        return;
    node->ask_due = now + node->functions->poll_seconds;
    if (node->functions->ask_network && !node->knows_network)
        node->functions->ask_network(&node->polling);
    else
        node->functions->ask_tip(&node->polling);
}

void templates_poll_now(struct daemon *node) {
    node->ask_due = 0;
    templates_tick(node, clock_steady());
}

void templates_start(struct daemon *node) {
    const struct upstream *upstream = &node->upstream;
    node->polling = (struct node_connection){node, on_failed, upstream->settings->failover_seconds};
    node->long_poll = (struct node_connection){node, on_long_poll_failed, LONG_POLL_SECONDS};
    connection_open(&node->polling, upstream, &node->login);
    connection_open(&node->long_poll, upstream, &node->login);
}

void templates_stop(struct daemon *node) {
    rpc_close(node->polling.rpc);
    rpc_close(node->long_poll.rpc);
}
