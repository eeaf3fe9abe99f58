// The link's side of factoring: fetching batches, renewing them, and delivering their results. Each
// has a channel of its own, so that none waits for another.
#include <sys/param.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/pool_client/pool_client_private.h"

static bool is_spoken_of(const struct link *link, const struct errand *errand) {
    for (const struct server *server = link->servers; server < link->servers + link->count;
         server++)
        if (server->renewing == errand || server->delivering == errand)
            return true;
    return false;
}

// A hot device keeps the batch that it is on, which may have cost hours.
void link_mind_errands(struct link *link) {
    struct errands *errands = &link->shift->errands;
    errands->resting = link->too_hot;
    if (!link_is_fit(link))
        errands_give_up(errands, link->shift->stopping ? ERRAND_RUNNING : ERRAND_WAITING);
    for (struct errand *errand = TAILQ_FIRST(&errands->all), *next; errand; errand = next) {
        next = TAILQ_NEXT(errand, link);
        if (errand->state == ERRAND_CLOSED && errand != errands->on_device &&
            !is_spoken_of(link, errand))
            errands_remove(errands, errand);
    }
}

static void ask_for_batch(struct link *link, struct server *server, double now) {
    const struct shift *shift = link->shift;
    if (server == link_present(link) && runner_is_ready(&shift->runner) &&
        errands_want_batch(&shift->errands, server->number, now))
        line_post(&server->line, BATCH, batch_request_encode(&shift->runner.request), 0);
    else
        line_reset(&server->line, BATCH);
}

// Two addresses may be one pool. So while a batch's server is down, the present one is asked once
// whether it knows the batch.
static bool is_to_be_shown(struct link *link, const struct server *server,
                           const struct errand *errand) {
    const struct line *issuer = &link->servers[errand->server].line;
    return server == link_present(link) && issuer->channels[PROGRESS].down_since > 0 &&
           errand->state <= ERRAND_FINISHED && !(errand->strangers >> server->number & 1);
}

static void send_progress(struct link *link, struct server *server, double now) {
    const struct errands *errands = &link->shift->errands;
    struct errand *errand, *due = NULL;
    TAILQ_FOREACH (errand, &errands->all, link)
        if ((errand->server == server->number || is_to_be_shown(link, server, errand)) &&
            errands_have_news(errands, errand, now) &&
            (!due || errand->renewed_at < due->renewed_at))
            due = errand;
    if (!(server->renewing = due)) {
        line_reset(&server->line, PROGRESS);
        return;
    }
    server->releasing = due->state == ERRAND_GIVEN_UP;
    struct batch_progress progress = {.done = due->done, .release = server->releasing};
    COPY_TEXT(progress.worker, link->shift->request.worker);
    COPY_TEXT(progress.batch, due->batch.id);
    line_post(&server->line, PROGRESS, batch_progress_encode(&progress), 0);
}

static void send_results(struct shift *shift, struct server *server) {
    struct errand *errand;
    TAILQ_FOREACH (errand, &shift->errands.all, link)
        if (errand->server == server->number && errand->state == ERRAND_FINISHED)
            break;
    if (!(server->delivering = errand)) {
        line_reset(&server->line, RESULTS);
        return;
    }
    struct batch_results part = {
        .first = errand->delivered,
        .count =
            MIN(errand->results.count - errand->delivered, batch_results_most(errand->batch.bits)),
        .curves = errand->results.curves + errand->delivered,
    };
    COPY_TEXT(part.worker, shift->request.worker);
    COPY_TEXT(part.batch, errand->batch.id);
    server->delivering_until = part.first + part.count;
    // Writing them out takes milliseconds, which the miner must not wait for.
    pthread_mutex_unlock(&shift->mutex);
    line_post(&server->line, RESULTS, batch_results_encode(&part), 0);
    pthread_mutex_lock(&shift->mutex);
}

void link_send_errands(struct link *link, struct server *server, double now) {
    if (line_is_free(&server->line, BATCH, now))
        ask_for_batch(link, server, now);
    if (line_is_free(&server->line, PROGRESS, now))
        send_progress(link, server, now);
    if (line_is_free(&server->line, RESULTS, now))
        send_results(link->shift, server);
}

static bool hear_batch(struct link *link, struct server *server, double now) {
    struct errands *errands = &link->shift->errands;
    struct call *call = &server->line.channels[BATCH].call;
    bool present = server == link_present(link);
    struct curve_batch batch;
    if (!call_succeeded(call))
        return false;
    if (!call->reply) {
        errands->called &= !present;
        return true;
    }
    if (!curve_batch_decode(call->reply, &batch, &call->error))
        return fail(&call->error, "the server's batch is malformed: %s", call->error.message);
    struct errand *errand = errands_add(errands, &batch, server->number, now);
    if (!present || !errands->called)
        errand->state = ERRAND_GIVEN_UP;
    server->line.channels[POLL].not_before = 0;
    return true;
}

static bool read_answer(struct call *call, struct batch_answer *answer) {
    return call_succeeded(call) &&
           (batch_answer_decode(call->reply, answer, &call->error) ||
            fail(&call->error, "the server's answer on a batch is malformed: %s",
                 call->error.message));
}

static bool is_to_be_given_up(const struct shift *shift, const struct channel *channel) {
    if (!channel_is_refused_too_often(channel))
        return false;
    log_error("%s: giving up a batch, which the server keeps refusing", shift->request.worker);
    return true;
}

static void obey(struct errand *errand, enum batch_status status) {
    if (status == BATCH_UNWANTED || status == BATCH_STOPPED)
        errand->state = ERRAND_CLOSED;
    else if (status == BATCH_PAUSED && errand->state < ERRAND_FINISHED)
        errand->state = ERRAND_GIVEN_UP;
}

static bool hear_progress(struct link *link, struct server *server, double now) {
    struct channel *channel = &server->line.channels[PROGRESS];
    struct errand *errand = server->renewing;
    server->renewing = NULL;
    struct batch_answer answer;
    bool understood = read_answer(&channel->call, &answer);
    if (errand->server != server->number) {
        // A server of an earlier release has no such route.
        bool refused = call_is_refused_for_good(&channel->call) || channel->call.status == 404;
        if (understood && answer.status == BATCH_CARRY_ON)
            errand->server = server->number;
        else if (understood || refused)
            errand->strangers |= 1U << server->number;
    } else if (understood ? server->releasing : is_to_be_given_up(link->shift, channel)) {
        errand->state = ERRAND_CLOSED;
    } else if (understood) {
        errand->renewed_at = now;
        obey(errand, answer.status);
    }
    return understood;
}

static bool hear_results(struct link *link, struct server *server) {
    struct channel *channel = &server->line.channels[RESULTS];
    struct errand *errand = server->delivering;
    server->delivering = NULL;
    struct batch_answer answer;
    if (!read_answer(&channel->call, &answer)) {
        if (is_to_be_given_up(link->shift, channel))
            errand->state = ERRAND_GIVEN_UP;
        return false;
    }
    errand->delivered = MAX(errand->delivered, server->delivering_until);
    obey(errand, errand->delivered < errand->results.count ? answer.status : BATCH_UNWANTED);
    return true;
}

bool link_hear_errands(struct link *link, struct server *server, enum channel_kind kind,
                       double now) {
    return kind == BATCH      ? hear_batch(link, server, now)
           : kind == PROGRESS ? hear_progress(link, server, now)
                              : hear_results(link, server);
}
