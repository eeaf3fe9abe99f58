// Keeps a node's job current. One line asks for the tip, which shows too that the node is alive,
// and now and then for a template. Another waits in a long poll, to hear of a new tip at once.
#include <stdlib.h>

#include "common/clock.h"
#include "common/memory.h"
#include "server/upstream/daemon/daemon.h"

// A Bitcoin node keeps a thread on a long poll that has been given up, and has only four. So one is
// given up only when the tip has moved, which has freed that thread.
enum { LONG_POLL_SECONDS = 86400 };

static void on_failed(struct line *line, const struct failure *failure) {
    line->node->template_due = 0; // It may come back having forgotten what it gave.
    line->node->knows_network = false;
    upstream_set_state(&line->node->upstream, failure->state, failure->cause.message);
}

// If it matters, the other line will meet it too.
static void on_poll_failed(struct line *line, const struct failure *failure) {
    line->node->poll_id[0] = '\0';
    line->node->knows_network = false;
}

static bool is_tip(const struct upstream *upstream, const uint8_t *id) {
    const struct job *job = &upstream->job;
    return upstream_has_job(upstream) &&
           memcmp(header_parent(job->algo, job->template_bytes), id, ID_SIZE) == 0;
}

static void wait_for_change(struct daemon *node) {
    if (*node->poll_id && !line_is_busy(&node->waiting))
        node->functions->ask_template(&node->waiting, node->poll_id);
}

void daemon_hear_network(struct line *line) {
    struct daemon *node = line->node;
    node->upstream.network = node->asked_network;
    node->knows_network = !upstream_is_foreign(&node->upstream);
    if (node->knows_network)
        node->functions->ask_tip(line);
    else
        upstream_set_state(&node->upstream, UPSTREAM_REFUSED, "");
}

void daemon_hear_tip(struct line *line, const uint8_t id[ID_SIZE]) {
    struct daemon *node = line->node;
    if (node->upstream.state == UPSTREAM_READY && is_tip(&node->upstream, id) &&
        clock_steady() < node->template_due)
        wait_for_change(node);
    else
        node->functions->ask_template(line, NULL);
}

static void begin_job(struct line *line, const struct draft *draft,
                      const struct difficulty *difficulty) {
    struct daemon *node = line->node;
    upstream_take_job(&node->upstream, draft->edition.mould.header, difficulty);
    node->upstream.job.height = draft->height;
    node->pass_due = 0;
    // What the other line has asked may be older, and would undo this.
    line_abandon(line == &node->asking ? &node->waiting : &node->asking);
    wait_for_change(node);
}

static bool is_news(const struct upstream *upstream, const struct edition *edition) {
    const struct mould *last = &upstream_edition(upstream, upstream->edition)->mould;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): both began as zeros.
    return memcmp(last, &edition->mould, sizeof *last) != 0;
}

bool daemon_hear_template(struct line *line, struct draft *draft, struct failure *failure) {
    struct daemon *node = line->node;
    struct upstream *upstream = &node->upstream;
    struct difficulty difficulty;
    if (line == &node->waiting && upstream->state != UPSTREAM_READY) {
        free(draft->edition.body); // Only the other line asks whether the node is fit to be mined.
        return true;
    }
    if (!difficulty_of_target(upstream->job.algo, draft->target, &difficulty)) {
        free(draft->edition.body);
        return fail(&failure->cause, "the target is zero");
    }
    double now = clock_steady();
    bool moved = !upstream_has_job(upstream) ||
                 !upstream_is_on(upstream, draft->edition.mould.header) ||
                 memcmp(upstream->job.difficulty.target, draft->target, ID_SIZE) != 0;
    bool due = moved || now >= node->template_due;
    COPY_TEXT(node->poll_id, draft->poll_id);
    if (due)
        node->template_due = now + upstream->settings->refresh_seconds;
    if (moved || (due && is_news(upstream, &draft->edition)))
        upstream_publish(upstream, &draft->edition);
    else
        free(draft->edition.body);
    if (moved)
        begin_job(line, draft, &difficulty);
    upstream_set_state(upstream, UPSTREAM_READY, "");
    node->knows_network &= upstream->state == UPSTREAM_READY;
    return true;
}

void daemon_hurry(struct daemon *node) {
    node->ask_due = 0;
    if (!line_is_busy(&node->asking))
        daemon_tick(&node->upstream, clock_steady());
}

void daemon_tick(struct upstream *upstream, double now) {
    struct daemon *node = daemon_of(upstream);
    if (now >= node->ask_due && !line_is_busy(&node->asking)) {
        node->ask_due = now + node->functions->poll_seconds;
        if (node->functions->ask_network && !node->knows_network)
            node->functions->ask_network(&node->asking);
        else
            node->functions->ask_tip(&node->asking);
    }
    offers_tick(node, now);
    blocks_tick(node, now);
}

void daemon_start(struct upstream *upstream, const struct daemon_functions *functions) {
    struct daemon *node = daemon_of(upstream);
    node->functions = functions;
    node->asking = (struct line){node, on_failed, upstream->settings->failover_seconds};
    node->waiting = (struct line){node, on_poll_failed, LONG_POLL_SECONDS};
    line_open(&node->asking, upstream, &node->login);
    line_open(&node->waiting, upstream, &node->login);
    offers_start(node);
    blocks_start(node);
}

void daemon_stop(struct upstream *upstream) {
    struct daemon *node = daemon_of(upstream);
    line_close(&node->asking);
    line_close(&node->waiting);
    offers_stop(node);
    blocks_stop(node);
}

bool daemon_check_files(const struct upstream_settings *settings, struct error *error) {
    return login_read(&(struct login){0}, settings, error);
}
