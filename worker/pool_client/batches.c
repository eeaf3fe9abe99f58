// The link's side of factoring: fetching batches, renewing them, and delivering their results. Each
// has a channel of its own, so that none waits for another.
#include <sys/param.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/pool_client/pool_client_private.h"

static bool is_spoken_of(const struct link *link, const struct held_batch *held) {
    for (const struct server *server = link->servers; server < link->servers + link->count;
         server++)
        if (server->renewing == held || server->delivering == held)
            return true;
    return false;
}

// A hot device keeps the batch that it is on, which may have cost hours.
void link_mind_errands(struct link *link) {
    struct batch_queue *batches = &link->shift->batches;
    batches->too_hot = link->too_hot;
    if (!link_is_fit(link))
        batch_queue_give_up(batches, link->shift->stopping ? HELD_RUNNING : HELD_WAITING);
    for (struct held_batch *held = TAILQ_FIRST(&batches->all), *next; held; held = next) {
        next = TAILQ_NEXT(held, link);
        if (held->state == HELD_CLOSED && held != batches->on_device && !is_spoken_of(link, held))
            batch_queue_remove(batches, held);
    }
}

static void ask_for_batch(struct link *link, struct server *server, double now) {
    const struct shift *shift = link->shift;
    if (server == link_present(link) && batch_runner_is_ready(&shift->runner) &&
        batch_queue_wants_batch(&shift->batches, server->number, now))
        line_post(&server->line, BATCH, batch_request_encode(&shift->runner.request), 0);
    else
        line_reset(&server->line, BATCH);
}

// Two addresses may be one pool. So while a batch's server is down, the present one is asked once
// whether it knows the batch.
static bool is_to_be_shown(struct link *link, const struct server *server,
                           const struct held_batch *held) {
    const struct line *issuer = &link->servers[held->server].line;
    return server == link_present(link) && issuer->channels[PROGRESS].down_since > 0 &&
           held->state <= HELD_FINISHED && !(held->strangers >> server->number & 1);
}

static void send_progress(struct link *link, struct server *server, double now) {
    const struct batch_queue *batches = &link->shift->batches;
    struct held_batch *held, *due = NULL;
    TAILQ_FOREACH (held, &batches->all, link)
        if ((held->server == server->number || is_to_be_shown(link, server, held)) &&
            batch_queue_has_update(batches, held, now) &&
            (!due || held->renewed_at < due->renewed_at))
            due = held;
    if (!(server->renewing = due)) {
        line_reset(&server->line, PROGRESS);
        return;
    }
    server->releasing = due->state == HELD_GIVEN_UP;
    struct batch_progress progress = {.done = due->done, .release = server->releasing};
    COPY_TEXT(progress.worker, link->shift->request.worker);
    COPY_TEXT(progress.batch, due->batch.id);
    line_post(&server->line, PROGRESS, batch_progress_encode(&progress), 0);
}

static void send_results(struct shift *shift, struct server *server) {
    struct held_batch *held;
    TAILQ_FOREACH (held, &shift->batches.all, link)
        if (held->server == server->number && held->state == HELD_FINISHED)
            break;
    if (!(server->delivering = held)) {
        line_reset(&server->line, RESULTS);
        return;
    }
    struct batch_results part = {
        .first = held->delivered,
        .count = MIN(held->results.count - held->delivered, batch_results_most(held->batch.bits)),
        .curves = held->results.curves + held->delivered,
    };
    COPY_TEXT(part.worker, shift->request.worker);
    COPY_TEXT(part.batch, held->batch.id);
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
    struct batch_queue *batches = &link->shift->batches;
    struct call *call = &server->line.channels[BATCH].call;
    bool present = server == link_present(link);
    struct curve_batch batch;
    if (!call_succeeded(call))
        return false;
    if (!call->reply) {
        batches->invited &= !present;
        return true;
    }
    if (!curve_batch_decode(call->reply, &batch, &call->error))
        return fail(&call->error, "the server's batch is malformed: %s", call->error.message);
    struct held_batch *held = batch_queue_add(batches, &batch, server->number, now);
    if (!present || !batches->invited)
        held->state = HELD_GIVEN_UP;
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

static void obey(struct held_batch *held, enum batch_status status) {
    if (status == BATCH_UNWANTED || status == BATCH_STOPPED)
        held->state = HELD_CLOSED;
    else if (status == BATCH_PAUSED && held->state < HELD_FINISHED)
        held->state = HELD_GIVEN_UP;
}

static bool hear_progress(struct link *link, struct server *server, double now) {
    struct channel *channel = &server->line.channels[PROGRESS];
    struct held_batch *held = server->renewing;
    server->renewing = NULL;
    struct batch_answer answer;
    bool understood = read_answer(&channel->call, &answer);
    if (held->server != server->number) {
        // A server of an earlier release has no such route.
        bool refused = call_is_refused_for_good(&channel->call) || channel->call.status == 404;
        if (understood && answer.status == BATCH_CARRY_ON)
            held->server = server->number;
        else if (understood || refused)
            held->strangers |= 1U << server->number;
    } else if (understood ? server->releasing : is_to_be_given_up(link->shift, channel)) {
        held->state = HELD_CLOSED;
    } else if (understood) {
        held->renewed_at = now;
        obey(held, answer.status);
    }
    return understood;
}

static bool hear_results(struct link *link, struct server *server) {
    struct channel *channel = &server->line.channels[RESULTS];
    struct held_batch *held = server->delivering;
    server->delivering = NULL;
    struct batch_answer answer;
    if (!read_answer(&channel->call, &answer)) {
        if (is_to_be_given_up(link->shift, channel))
            held->state = HELD_GIVEN_UP;
        return false;
    }
    held->delivered = MAX(held->delivered, server->delivering_until);
    obey(held, held->delivered < held->results.count ? answer.status : BATCH_UNWANTED);
    return true;
}

bool link_hear_errands(struct link *link, struct server *server, enum channel_kind kind,
                       double now) {
    return kind == BATCH      ? hear_batch(link, server, now)
           : kind == PROGRESS ? hear_progress(link, server, now)
                              : hear_results(link, server);
}
