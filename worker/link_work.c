// Getting work, and choosing the server to get it from.
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/link.h"

enum { POLL_SECONDS = 30, SLOW_POLL_SECONDS = 1 };

// The present server is given time to recover. Any other need only have failed its last call.
static bool is_passed_over(struct link *link, const struct server *server, double now) {
    if (server != link_present(link))
        return line_is_failing(&server->line);
    return now - line_down_since(&server->line) >= link->shift->options->failover_seconds;
}

// Whether the worker would move to this server, if it answered a request for work. One that cannot
// take the claims and reports that it is owed is not well, whatever work it may have.
static bool is_candidate(struct link *link, const struct server *server, double now) {
    for (const struct server *earlier = link->servers; earlier < server; earlier++)
        if (!is_passed_over(link, earlier, now))
            return false;
    const struct channel *channels = server->line.channels;
    return link_takes_work(link) && !link->paused && channels[CLAIM].down_since == 0 &&
           channels[REPORT].down_since == 0;
}

static void move_to(struct link *link, struct server *server) {
    struct shift *shift = link->shift;
    struct server *left = link_present(link);
    if (server < left)
        log_info("%s: returning to %s", shift->request.worker, server->line.url);
    else
        log_warning("%s: moving to %s, as %s is down", shift->request.worker, server->line.url,
                    left->line.url);
    line_reset(&left->line, POLL);
    desk_drop(&shift->desk, NULL);
    shift->server = server->number;
    link->dry = link->paused = false;
    *server->poll_job = *server->fetch_job = '\0';
}

static void poll_for_news(struct link *link, struct server *server) {
    struct work_request request = link->shift->request;
    COPY_TEXT(server->poll_job, desk_job(&link->shift->desk));
    COPY_TEXT(request.after_job, server->poll_job);
    // A long wait would leave it in doubt whether a server that failed is well again.
    request.wait_seconds = server->line.channels[POLL].back_off > 0 ? 0 : POLL_SECONDS;
    line_post(&server->line, POLL, work_request_encode(&request), request.wait_seconds);
}

static bool should_fetch(struct link *link, const struct server *server, double now) {
    const struct shift *shift = link->shift;
    if (server != link_present(link))
        return is_candidate(link, server, now);
    // With no job, a poll is itself a request for a lease.
    bool polling_for_one = !shift->desk.current && !*server->poll_job;
    return link_takes_work(link) && !link->dry && !polling_for_one &&
           desk_wants_lease(&shift->desk, shift->request.speeds[shift->algo], now);
}

void link_send_work(struct link *link, struct server *server, double now) {
    struct line *line = &server->line;
    if (server == link_present(link) && link_takes_work(link) && line_is_free(line, POLL, now))
        poll_for_news(link, server);
    if (!line_is_free(line, FETCH, now))
        return;
    if (should_fetch(link, server, now)) {
        COPY_TEXT(server->fetch_job, desk_job(&link->shift->desk));
        line_post(line, FETCH, work_request_encode(&link->shift->request), 0);
    } else {
        line_reset(line, FETCH);
    }
}

// A poll that ends early with no news was pushed out by another under the same name.
static void pace_polls(struct link *link, struct channel *poll, double now) {
    poll->not_before = poll->started + (link->paused ? SLOW_POLL_SECONDS : LINK_TICK_SECONDS);
    if (now < poll->started + poll->wait_seconds / 2 && !link->paused && !link->warned_of_twin) {
        link->warned_of_twin = true;
        log_warning("%s: a wait was cut short; is another worker using this name?",
                    link->shift->request.worker);
    }
}

// `cause` is NULL when there is work again.
static void note_cause(struct link *link, const char *cause) {
    const char *worker = link->shift->request.worker;
    bool paused = cause && (strcmp(cause, "paused") == 0 || strcmp(cause, "stopped") == 0);
    if (paused && !link->paused)
        log_warning("%s: the server has %s this worker", worker, cause);
    else if (!paused && link->paused)
        log_info("%s: the server has resumed this worker", worker);
    link->paused = paused;
}

// Only a poll says to stop. A fetch that gets nothing leaves the leases in hand to be finished.
static void hear_no_lease(struct link *link, struct server *server, enum channel_kind kind,
                          double now) {
    struct channel *channel = &server->line.channels[kind];
    const cJSON *reply = channel->call.reply;
    bool was_paused = link->paused;
    if (reply)
        note_cause(link, cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(reply, "idle")));
    if (kind == FETCH) {
        link->dry = true;
        return;
    }
    if (reply && (link->paused || *server->poll_job))
        desk_drop(&link->shift->desk, link->paused ? NULL : server->poll_job);
    if ((!reply || !*server->poll_job) && was_paused == link->paused)
        pace_polls(link, channel, now);
}

static bool read_lease(const struct shift *shift, struct call *call, struct lease *lease) {
    if (!lease_decode(call->reply, lease, &call->error))
        return fail(&call->error, "the server's lease is malformed: %s", call->error.message);
    return shift->request.algos[algo_index(lease->terms.algo)] ||
           fail(&call->error, "the server leased an algorithm that was not asked for");
}

static void take_lease(struct link *link, struct server *server, enum channel_kind kind,
                       const struct lease *lease, double now) {
    struct desk *desk = &link->shift->desk;
    struct holding *holding = desk_hold(desk, lease, server->number, now);
    if (server != link_present(link) || !link_takes_work(link))
        return;
    link->dry = false;
    note_cause(link, NULL);
    if (kind == POLL)
        desk_take_polled(desk, holding, server->poll_job);
    else
        desk_take_fetched(desk, holding, server->fetch_job, now);
    // Once a hung device's leases have expired, every poll is answered at once with another.
    bool no_room = holding != desk->current && holding != desk->next;
    if (kind == POLL && no_room && strcmp(lease->job, server->poll_job) == 0)
        server->line.channels[POLL].not_before = now + SLOW_POLL_SECONDS;
}

bool link_hear_work(struct link *link, struct server *server, enum channel_kind kind, double now) {
    struct call *call = &server->line.channels[kind].call;
    bool leased = call->reply && !cJSON_HasObjectItem(call->reply, "idle");
    struct lease lease;
    if (!call_succeeded(call) || (leased && !read_lease(link->shift, call, &lease)))
        return false;
    if (server != link_present(link) && is_candidate(link, server, now))
        move_to(link, server);
    if (leased)
        take_lease(link, server, kind, &lease, now);
    else if (server == link_present(link))
        hear_no_lease(link, server, kind, now);
    return true;
}
