// The link's thread: all that a device process says to its servers, and its eye on the temperature.
#include "worker/pool_client/pool_client_private.h"

#include <math.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "worker/pool_client/clients.h"

enum { LOG_SECONDS = 30, FAREWELL_SECONDS = 3, FAULT_FAREWELL_SECONDS = 30 };

struct loop {
    struct link link;
    struct live_stats_baseline baseline;
    double log_due, give_up;
    bool failed, signalled;
    struct error *error;
};

// Exact leases go back to the server as soon as the device is off them.
static void stop_taking_work(struct link *link) {
    lease_queue_drop(&link->shift->leases, NULL);
    line_reset(&link_present(link)->line, POLL);
}

static bool has_fault_to_tell(const struct link *link) {
    return *link->shift->fault && !link->fault_told;
}

// A faulty device asks for no work, which is what would take any other to the next server.
static void pass_the_fault_on(struct loop *loop) {
    struct link *link = &loop->link;
    struct shift *shift = link->shift;
    if (!has_fault_to_tell(link) || !shift->stopping || loop->signalled ||
        shift->server + 1 == link->count || !line_is_failing(&link_present(link)->line))
        return;
    line_reset(&link_present(link)->line, FETCH);
    shift->server++;
    shift_book_idle(shift, IDLE_SERVER_AWAY);
    link_call_for_reports(link);
    loop->give_up = INFINITY;
}

static void begin_stopping(struct loop *loop, double now) {
    struct link *link = &loop->link;
    // A fault is worth waiting to tell, unless somebody is waiting for the process.
    bool patient = has_fault_to_tell(link) && !loop->signalled;
    loop->give_up =
        fmin(loop->give_up, now + (patient ? FAULT_FAREWELL_SECONDS : FAREWELL_SECONDS));
    if (link->shift->stopping)
        return;
    link->shift->stopping = true;
    stop_taking_work(link);
    for (struct server *server = link->servers; server < link->servers + link->count; server++) {
        if (server != link_present(link))
            line_reset(&server->line, FETCH);
        line_hurry(&server->line);
    }
}

// A sensor that falls silent gives NAN, which changes nothing either way.
static void mind_the_heat(struct link *link) {
    struct shift *shift = link->shift;
    const struct options *options = shift->options;
    // NVML can take milliseconds, which the miner must not wait for.
    pthread_mutex_unlock(&shift->mutex);
    link->readings = sensors_read(shift->device->sensors);
    pthread_mutex_lock(&shift->mutex);

    double celsius = link->readings.celsius;
    if (!link->too_hot && celsius >= options->pause_celsius) {
        log_warning("%s is too hot at %.0f C, and rests until it is down to %.0f C",
                    shift->request.worker, celsius, options->resume_celsius);
        link->too_hot = true;
        stop_taking_work(link);
    } else if (link->too_hot && celsius <= options->resume_celsius) {
        log_info("%s has cooled to %.0f C, and works again", shift->request.worker, celsius);
        link->too_hot = false;
    }
}

// A client keeps its token, so a new token takes a new client, and every call is made again.
static void change_token(struct shift *shift, struct server *server, const char *token) {
    struct line *line = &server->line;
    log_info("%s: trying a new token at %s", shift->request.worker, line->url);
    if (line->channels[REPORT].call.state == CALL_RUNNING)
        *server->reporting = true;
    server->claimed = NULL;
    server->renewing = server->delivering = NULL;
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        line_reset(line, kind);
    client_close(line->client);
    COPY_TEXT(shift->tokens[server->number], token);
    shift_open_client(shift, server->number);
    line->client = shift->clients[server->number];
}

// A file that cannot be read may be half written, and changes nothing.
static void mind_the_token(struct shift *shift, struct server *server, double now) {
    bool due = false;
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
        due |= server->line.channels[kind].denied && line_is_free(&server->line, kind, now);
    char token[TOKEN_MAX];
    if (due && servers_read_token(shift->options, server->number, token, &(struct error){""}) &&
        strcmp(token, shift->tokens[server->number]) != 0)
        change_token(shift, server, token);
}

// Unlike a server that is away, one that goes on denying the token may never take what is found.
static void rest_if_denied(struct shift *shift, const struct channel *channel, double now) {
    if (channel->denied && now - channel->down_since >= shift->options->failover_seconds)
        lease_queue_drop(&shift->leases, NULL);
}

static void finish_call(struct loop *loop, struct server *server, enum channel_kind kind,
                        double now) {
    struct link *link = &loop->link;
    const struct call *call = &server->line.channels[kind].call;
    struct heartbeat *heartbeat = link->shift->heartbeat;
    if (call_succeeded(call))
        heartbeat->admitted = true;
    bool understood = kind == CLAIM    ? link_hear_claims(link, server)
                      : kind == REPORT ? link_hear_report(link, server)
                      : kind >= BATCH  ? link_hear_errands(link, server, kind, now)
                                       : link_hear_work(link, server, kind, now);
    // A token that has never worked is a mistake in the set-up, and waiting would not mend it.
    if (call_is_denied(call) && !heartbeat->admitted && !has_fault_to_tell(link) &&
        server == link_present(link)) {
        *loop->error = call->error;
        heartbeat->out_of_service = loop->failed = true;
        line_reset(&server->line, kind);
    } else {
        // A server that comes back may have work that it did not have before.
        if (server == link_present(link) && server->line.away)
            link->dry = false;
        line_finish(&server->line, kind, understood, now);
        if (server == link_present(link))
            rest_if_denied(link->shift, &server->line.channels[kind], now);
    }
}

static enum idle_cause idle_cause(struct link *link) {
    if (link->too_hot)
        return IDLE_TOO_HOT;
    if (isfinite(line_down_since(&link_present(link)->line)))
        return IDLE_SERVER_AWAY;
    return link->paused ? IDLE_PAUSED : IDLE_WAITING;
}

static void keep_time(struct loop *loop, double now) {
    struct link *link = &loop->link;
    struct shift *shift = link->shift;
    bool last = shift->miner_done && !link->reported_last;
    if (now >= link->report_due || last) {
        link->report_due = now + shift->options->report_seconds;
        link->reported_last = shift->miner_done;
        mind_the_heat(link);
        link_call_for_reports(link);
    }
    live_stats_update(&shift->heartbeat->stats, &loop->baseline, &shift->counters, link->readings,
                      now);
    if (now >= loop->log_due && !shift->heartbeat->shown) {
        loop->log_due = now + LOG_SECONDS;
        counters_log(&shift->counters, shift->request.worker, "so far");
    }
}

static void act(struct loop *loop, double now) {
    struct link *link = &loop->link;
    struct shift *shift = link->shift;
    keep_time(loop, now);
    pass_the_fault_on(loop);
    if (loop->signalled || loop->failed || shift->miner_done)
        begin_stopping(loop, now);
    link_mind_errands(link);
    shift->cause = idle_cause(link);
    shift->heartbeat->stats.server_away = shift->cause == IDLE_SERVER_AWAY;
    shift->heartbeat->link = now;
    pthread_cond_signal(&shift->changed);
    for (struct server *server = link->servers; server < link->servers + link->count; server++) {
        line_notice_silence(&server->line, shift->options->failover_seconds, now);
        mind_the_token(shift, server, now);
        link_send_work(link, server, now);
        link_send_claims(link, server, now);
        link_send_errands(link, server, now);
        link_send_report(link, server, now);
    }
}

static void listen_for_news(struct loop *loop, int stop) {
    struct link *link = &loop->link;
    struct shift *shift = link->shift;
    pthread_mutex_unlock(&shift->mutex);
    clients_wait(shift->clients, link->count, stop, LINK_TICK_SECONDS);
    pthread_mutex_lock(&shift->mutex);

    loop->signalled |= eventfd_read(stop, &(eventfd_t){0}) == 0;
    double now = clock_steady();
    for (struct server *server = link->servers; server < link->servers + link->count; server++)
        for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
            if (server->line.channels[kind].call.state == CALL_FINISHED)
                finish_call(loop, server, kind, now);
}

// A free channel with something to say has just been given it, so all free means all told.
static bool is_done_with(struct link *link, const struct server *server, double now) {
    const struct line *line = &server->line;
    if (link->shift->leases.claim_counts[server->number] > 0 ||
        batch_queue_undelivered(&link->shift->batches, server->number) > 0)
        return false;
    if (line->away && !has_fault_to_tell(link))
        return true;
    return line_is_free(line, CLAIM, now) && line_is_free(line, REPORT, now) &&
           line_is_free(line, PROGRESS, now) && line->channels[FETCH].call.state == CALL_IDLE &&
           line->channels[BATCH].call.state == CALL_IDLE;
}

static bool is_finished(struct loop *loop, double now) {
    struct link *link = &loop->link;
    if (!link->reported_last)
        return false;
    bool done = true;
    for (size_t i = 0; i < link->count; i++)
        done &= is_done_with(link, &link->servers[i], now);
    return done || loop->failed || now >= loop->give_up;
}

static void open_link(struct link *link, struct shift *shift, double now) {
    const struct options *options = shift->options;
    link->shift = shift;
    link->count = options->servers.count;
    link->report_due = now + 1;
    uint8_t run[sizeof link->run / 2];
    random_fill(run, sizeof run);
    hex_encode(run, sizeof run, link->run);
    for (size_t i = 0; i < link->count; i++) {
        link->servers[i].number = i;
        link->servers[i].line =
            (struct line){shift->clients[i], shift->request.worker, options->servers.urls[i]};
    }
    mind_the_heat(link);
}

static void close_link(struct link *link) {
    for (struct server *server = link->servers; server < link->servers + link->count; server++) {
        for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
            line_reset(&server->line, kind);
        size_t unanswered = link->shift->leases.claim_counts[server->number];
        if (unanswered > 0)
            log_warning("%s: stopping with %zu claims unanswered by %s",
                        link->shift->request.worker, unanswered, server->line.url);
        unsigned curves = batch_queue_undelivered(&link->shift->batches, server->number);
        if (curves > 0)
            log_warning("%s: stopping with the results of %u curves unanswered by %s",
                        link->shift->request.worker, curves, server->line.url);
    }
}

bool link_run(struct shift *shift, int stop, struct error *error) {
    double now = clock_steady();
    struct loop loop = {.log_due = now + LOG_SECONDS, .give_up = INFINITY, .error = error};
    open_link(&loop.link, shift, now);
    act(&loop, now);
    while (!is_finished(&loop, now)) {
        listen_for_news(&loop, stop);
        act(&loop, now = clock_steady());
    }
    close_link(&loop.link);
    if (!loop.failed)
        counters_log(&shift->counters, shift->request.worker, "stopped");
    return !loop.failed;
}
