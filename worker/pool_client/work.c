// Getting work, and choosing the server to get it from.
#include <assert.h>
#include <math.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/pool_client/pool_client_private.h"

enum { POLL_SECONDS = 30, SLOW_POLL_SECONDS = 1, ASK_AGAIN_SECONDS = 5 };

// The present server is given time to recover. Any other need only have failed its last call.
static bool is_down(struct link *link, const struct server *server, double now) {
    if (server != link_present(link))
        return line_is_failing(&server->line);
    return now - line_down_since(&server->line) >= link->shift->options->failover_seconds;
}

// Whether the worker would move to this server, if it answered a request for work. One that cannot
// take the claims and reports that it is owed is not well, whatever work it may have.
static bool is_candidate(struct link *link, const struct server *server, double now) {
    for (const struct server *earlier = link->servers; earlier < server; earlier++)
        if (!earlier->workless && !is_down(link, earlier, now))
            return false;
    const struct channel *channels = server->line.channels;
    return link_is_fit(link) && !link->paused && channels[CLAIM].down_since == 0 &&
           channels[REPORT].down_since == 0 && channels[RESULTS].down_since == 0;
}

// With no work to be had, the place to wait is the first server that is up.
static bool is_place_to_wait(struct link *link, const struct server *server, double now) {
    for (const struct server *earlier = link->servers; earlier < server; earlier++)
        if (!is_down(link, earlier, now))
            return false;
    const struct server *present = link_present(link);
    return is_down(link, present, now) ||
           (present->workless &&
            !work_is_paused(work_idle_cause(server->line.channels[FETCH].call.reply)));
}

static double ask_again_seconds(const struct link *link) {
    return fmin(link->shift->options->failover_seconds, ASK_AGAIN_SECONDS);
}

static void move_to(struct link *link, struct server *server, double now) {
    struct shift *shift = link->shift;
    struct server *left = link_present(link);
    if (server < left)
        log_info("%s: returning to %s", shift->request.worker, server->line.url);
    else
        log_warning("%s: moving to %s, as %s %s", shift->request.worker, server->line.url,
                    left->line.url, is_down(link, left, now) ? "is down" : "has no work");
    line_reset(&left->line, POLL);
    lease_queue_drop(&shift->leases, NULL);
    batch_queue_give_up(&shift->batches, HELD_WAITING);
    shift->server = server->number;
    link->dry = false;
    *server->poll_job = *server->fetch_job = '\0';
}

static double poll_seconds(const struct link *link, const struct server *server) {
    // A long wait would leave it in doubt whether a server that failed is well again.
    if (server->line.channels[POLL].back_off > 0)
        return 0;
    if (*server->poll_job || link->count == 1)
        return POLL_SECONDS;
    // Only at the end of a wait does a server say why it gives no work, and a move depends on that.
    return server->no_work_since > 0 || link->paused ? ask_again_seconds(link) : 0;
}

static void poll_for_news(struct link *link, struct server *server) {
    struct work_request request = link->shift->request;
    COPY_TEXT(server->poll_job, lease_queue_job(&link->shift->leases));
    COPY_TEXT(request.after_job, server->poll_job);
    request.wait_seconds = poll_seconds(link, server);
    line_post(&server->line, POLL, work_request_encode(&request), request.wait_seconds);
}

static bool should_fetch(struct link *link, const struct server *server, double now) {
    const struct shift *shift = link->shift;
    if (server != link_present(link))
        return is_candidate(link, server, now);
    // With no job, a poll is itself a request for a lease.
    bool polling_for_one = !shift->leases.current && !*server->poll_job;
    return link_takes_leases(link) && !link->dry && !polling_for_one &&
           lease_queue_wants_lease(&shift->leases, shift->nonces_per_second[shift->algo], now);
}

void link_send_work(struct link *link, struct server *server, double now) {
    struct line *line = &server->line;
    if (server == link_present(link) && link_takes_leases(link) && line_is_free(line, POLL, now))
        poll_for_news(link, server);
    if (!line_is_free(line, FETCH, now))
        return;
    if (should_fetch(link, server, now)) {
        COPY_TEXT(server->fetch_job, lease_queue_job(&link->shift->leases));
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
    bool paused = work_is_paused(cause);
    if (paused && !link->paused)
        log_warning("%s: the server has %s this worker", worker, cause);
    else if (!paused && link->paused)
        log_info("%s: the server has resumed this worker", worker);
    link->paused = paused;
}

static void forget_the_lack_of_work(struct server *server) {
    server->no_work_since = 0;
    server->workless = false;
}

static void time_the_lack_of_work(struct link *link, struct server *server, double now) {
    if (link->paused || link->shift->leases.current) {
        forget_the_lack_of_work(server);
    } else if (server->no_work_since == 0) {
        server->no_work_since = now;
    } else if (now - server->no_work_since >= link->shift->options->failover_seconds) {
        server->workless = true;
    }
}

// Only a poll says to stop. A fetch that gets nothing leaves the leases in hand to be finished.
static void hear_no_lease(struct link *link, struct server *server, enum channel_kind kind,
                          double now) {
    struct channel *channel = &server->line.channels[kind];
    const cJSON *reply = channel->call.reply;
    bool was_paused = link->paused;
    if (reply)
        note_cause(link, work_idle_cause(reply));
    if (kind == FETCH) {
        link->dry = true;
        return;
    }
    if (reply && (link->paused || *server->poll_job))
        lease_queue_drop(&link->shift->leases, link->paused ? NULL : server->poll_job);
    if (reply)
        time_the_lack_of_work(link, server, now);
    if ((!reply || !*server->poll_job) && was_paused == link->paused)
        pace_polls(link, channel, now);
}

static bool is_call_to_factor(const struct link *link, const cJSON *reply) {
    const char *cause = work_idle_cause(reply);
    return link->shift->request.ecm && cause && strcmp(cause, ECM_IDLE_CAUSE) == 0;
}

// No more polls are sent until the errands are over.
static void turn_to_factoring(struct link *link, struct server *server, double now) {
    note_cause(link, NULL);
    lease_queue_drop(&link->shift->leases, NULL);
    link->shift->batches.invited = true;
    forget_the_lack_of_work(server);
    server->line.channels[POLL].not_before = now + LINK_TICK_SECONDS; // In case no batch comes.
}

static bool read_lease(const struct shift *shift, struct call *call, struct lease *lease) {
    if (!lease_decode(call->reply, lease, &call->error))
        return fail(&call->error, "the server's lease is malformed: %s", call->error.message);
    return shift->request.algos[algo_index(lease->terms.algo)] ||
           fail(&call->error, "the server leased an algorithm that was not asked for");
}

static void take_lease(struct link *link, struct server *server, enum channel_kind kind,
                       const struct lease *lease, double now) {
    struct lease_queue *leases = &link->shift->leases;
    struct held_lease *held = lease_queue_add(leases, lease, server->number, now);
    // Every server is shown it, so one that another has taken over from learns of that.
    static_assert((int)SERVERS_MAX <= STAMPS_MAX, "a request has a stamp for each server");
    link->shift->request.stamps[server->number] = lease->stamp;
    forget_the_lack_of_work(server);
    if (server != link_present(link) || !link_takes_leases(link))
        return;
    link->dry = false;
    note_cause(link, NULL);
    if (kind == POLL)
        lease_queue_take_polled(leases, held, server->poll_job);
    else
        lease_queue_take_fetched(leases, held, server->fetch_job, now);
    // Once a hung device's leases have expired, every poll is answered at once with another.
    bool no_room = held != leases->current && held != leases->next;
    if (kind == POLL && no_room && strcmp(lease->job, server->poll_job) == 0)
        server->line.channels[POLL].not_before = now + SLOW_POLL_SECONDS;
}

bool link_hear_work(struct link *link, struct server *server, enum channel_kind kind, double now) {
    struct call *call = &server->line.channels[kind].call;
    bool leased = call->reply && !cJSON_HasObjectItem(call->reply, "idle");
    struct lease lease;
    if (!call_succeeded(call) || (leased && !read_lease(link->shift, call, &lease)))
        return false;
    bool invited = is_call_to_factor(link, call->reply), has_work = leased || invited;
    if (server != link_present(link)) {
        server->workless = !has_work;
        if (is_candidate(link, server, now) && (has_work || is_place_to_wait(link, server, now)))
            move_to(link, server, now);
        else if (!has_work)
            server->line.channels[FETCH].not_before = now + ask_again_seconds(link);
    }
    if (leased)
        take_lease(link, server, kind, &lease, now);
    else if (invited && kind == POLL)
        turn_to_factoring(link, server, now);
    else if (server == link_present(link))
        hear_no_lease(link, server, kind, now);
    return true;
}
