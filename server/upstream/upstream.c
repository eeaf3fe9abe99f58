// What all kinds of upstream share.
#include "server/upstream/upstream.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

const char *const upstream_state_names[] = {
    "starting", "ready", "unreachable", "refused", "syncing", "no_peers", "mute",
};

struct upstream *upstream_open(const struct upstream_settings *settings,
                               const struct upstream_host *host,
                               const struct chain_tip *last_block) {
    const struct upstream_kind *kind = settings->kind;
    struct upstream *upstream = allocate(kind->size);
    struct upstream_settings *copy = allocate(sizeof *copy);
    *copy = *settings;
    *upstream = (struct upstream){
        .kind = kind,
        .settings = copy,
        .host = host,
        .since = clock_now(),
        .opened = clock_steady(),
        .job.algo = host->algo,
        .nonce_factor = settings->nonce_factor,
    };
    COPY_TEXT(upstream->job.upstream, settings->section.name);
    COPY_TEXT(upstream->job.chain, kind->chain ? kind->chain : "");
    kind->start(upstream, last_block);
    return upstream;
}

void upstream_tick(struct upstream *upstream) {
    double now = clock_steady();
    upstream->kind->tick(upstream, now);
    if (upstream->state == UPSTREAM_STARTING &&
        now - upstream->opened > upstream->settings->failover_seconds)
        upstream_set_state(upstream, UPSTREAM_UNREACHABLE, "there is no answer");
    // The pool may have been tied to another network since this one last spoke.
    if (upstream->state == UPSTREAM_READY && upstream_is_foreign(upstream))
        upstream_set_state(upstream, UPSTREAM_REFUSED, "");
}

void upstream_stop(struct upstream *upstream) {
    if (upstream->kind->stop)
        upstream->kind->stop(upstream);
    for (size_t i = 0; i < REVISIONS_KEPT; i++) {
        free(upstream->revisions[i].body);
        upstream->revisions[i].body = NULL;
    }
    upstream->stopped = true;
}

void upstream_close(struct upstream *upstream) {
    if (!upstream->stopped)
        upstream_stop(upstream);
    free((void *)upstream->settings);
    free(upstream);
}

bool upstream_is_on(const struct upstream *upstream, const uint8_t *template_bytes) {
    const struct job *job = &upstream->job;
    return header_form(job->algo)
               ? header_same_parent(job->algo, job->template_bytes, template_bytes)
               : job_has_template(job, template_bytes);
}

const struct template_revision *upstream_revision(const struct upstream *upstream,
                                                  uint64_t number) {
    const struct template_revision *revision = &upstream->revisions[number % REVISIONS_KEPT];
    return number && revision->number == number ? revision : NULL;
}

void upstream_publish(struct upstream *upstream, const struct template_revision *revision) {
    struct template_revision *place = &upstream->revisions[++upstream->revision % REVISIONS_KEPT];
    for (struct template_revision *old = upstream->revisions;
         old < upstream->revisions + REVISIONS_KEPT; old++) {
        if (old == place || !header_same_parent(upstream->job.algo, old->header_template.header,
                                                revision->header_template.header)) {
            free(old->body);
            old->body = NULL;
        }
    }
    *place = *revision;
    place->number = upstream->revision;
    upstream->published = clock_steady();
}

// Returns whether the text has changed. It may quote a peer.
static bool set_text(struct error *field, const char *text) {
    struct error clean;
    error_set(&clean, "%s", text);
    text_to_ascii(clean.message);
    bool changed = strcmp(field->message, clean.message) != 0;
    *field = clean;
    return changed;
}

bool upstream_is_foreign(const struct upstream *upstream) {
    const char *own = upstream->network.genesis;
    return *own && *upstream->host->network->genesis &&
           strcmp(own, upstream->host->network->genesis) != 0;
}

static struct error describe_network(const struct network *network) {
    struct error words;
    error_set(&words, "%s (genesis %s)", *network->name ? network->name : "a network",
              network->genesis);
    return words;
}

void upstream_set_state(struct upstream *upstream, enum upstream_state state, const char *cause) {
    struct error mismatch;
    if (upstream_is_foreign(upstream)) {
        error_set(
            &mismatch,
            "the node is on %s, and this pool mines %s. Give each network a data folder of its own",
            describe_network(&upstream->network).message,
            describe_network(upstream->host->network).message);
        state = UPSTREAM_REFUSED;
        cause = mismatch.message;
    }
    bool moved = state != upstream->state, news = set_text(&upstream->cause, cause) || moved;
    upstream->state = state;
    if (moved)
        upstream->since = clock_now();
    if (news && state != UPSTREAM_READY)
        log_line(state == UPSTREAM_REFUSED ? LOG_ERROR : LOG_WARNING, "upstream %s: %s: %s",
                 upstream_name(upstream), upstream_state_names[state], upstream->cause.message);
    else if (news && !upstream->kind->worthless)
        log_info("upstream %s: ready", upstream_name(upstream));
    upstream->host->changed(upstream->host->context);
}

void upstream_set_warning(struct upstream *upstream, const char *warning) {
    bool began = !*upstream->warning.message;
    upstream->has_warned |= *warning != '\0';
    // A warning's text can name a time or a port, so only its appearing and its clearing are
    // logged.
    if (set_text(&upstream->warning, warning) && (began || !*warning))
        log_line(began ? LOG_WARNING : LOG_INFO, "upstream %s: %s", upstream_name(upstream),
                 began ? upstream->warning.message : "the warning is over");
}

bool upstream_take_job(struct upstream *upstream, const uint8_t *template_bytes,
                       const struct difficulty *difficulty) {
    struct job *job = &upstream->job;
    bool fresh = !upstream_has_job(upstream) || !job_has_template(job, template_bytes);
    if (fresh)
        upstream->job_arrived = clock_steady();
    memcpy(job->template_bytes, template_bytes, job->algo->template_size);
    job->difficulty = *difficulty;
    return fresh;
}

bool upstream_job_is_old(const struct upstream *upstream, double now, struct error *cause) {
    double limit = upstream->settings->job_seconds;
    if (now - upstream->job_arrived <= limit)
        return false;
    error_set(cause, "it is connected, and has sent no new job for over %g s (job-seconds)", limit);
    return true;
}
