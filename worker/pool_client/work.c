// Getting leases: a long poll that hears of new jobs, and fetches that get the next lease early.
#include <assert.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/pool_client/server_choice.h"

// A poll is short, as one that a proxy has lost is missed only when its answer is due.
enum { POLL_SECONDS = 10, SLOW_POLL_SECONDS = 1 };

static bool takes_leases(const struct pool_client *client) {
    return pool_client_takes_work(client) && !batch_queue_is_active(&client->shared->batches);
}

static double poll_seconds(const struct pool_client *client, const struct pool_server *server) {
    // After a failure, a long wait would leave it in doubt whether the server has recovered.
    if (server->connection.channels[CHANNEL_POLL].back_off > 0)
        return 0;
    if (*server->poll_job || client->server_count == 1)
        return POLL_SECONDS;
    // A server says why it gives no work only when the wait ends, and failover needs to know.
    return server->no_work_since > 0 || client->paused ? server_choice_ask_seconds(client) : 0;
}

// A server that has curves gives no lease to a worker that offers to factor.
static struct work_request request_for(const struct pool_client *client,
                                       const struct pool_server *server, double now) {
    struct work_request request = client->shared->request;
    request.ecm &= now >= server->no_curves_until || !options_mine(client->shared->options);
    return request;
}

static void send_poll(struct pool_client *client, struct pool_server *server, double now) {
    struct work_request request = request_for(client, server, now);
    COPY_TEXT(server->poll_job, lease_queue_job(&client->shared->leases));
    COPY_TEXT(request.after_job, server->poll_job);
    request.wait_seconds = poll_seconds(client, server);
    pool_connection_post(&server->connection, CHANNEL_POLL, work_request_encode(&request),
                         request.wait_seconds, now);
}

static bool should_fetch(const struct pool_client *client, const struct pool_server *server,
                         double now) {
    const struct shared_state *shared = client->shared;
    if (!pool_client_is_active(client, server))
        return server_choice_is_candidate(client, server, now);
    // With no job, the poll is itself a request for a lease.
    bool polling_for_lease = !shared->leases.current && !*server->poll_job;
    return takes_leases(client) && !client->fetch_found_nothing && !polling_for_lease &&
           lease_queue_wants_lease(&shared->leases, shared->nonces_per_second[shared->algo], now);
}

void pool_client_send_work(struct pool_client *client, struct pool_server *server, double now) {
    struct pool_connection *connection = &server->connection;
    if (pool_client_is_active(client, server) && takes_leases(client) &&
        pool_connection_is_free(connection, CHANNEL_POLL, now))
        send_poll(client, server, now);
    if (!pool_connection_is_free(connection, CHANNEL_FETCH, now))
        return;
    if (should_fetch(client, server, now)) {
        COPY_TEXT(server->fetch_job, lease_queue_job(&client->shared->leases));
        struct work_request request = request_for(client, server, now);
        pool_connection_post(connection, CHANNEL_FETCH, work_request_encode(&request), 0, now);
    } else {
        pool_connection_reset(connection, CHANNEL_FETCH);
    }
}

// For a poll that brought nothing new. If it ended early, the server cut it short for another poll
// under the same name, and two such workers must not keep each other spinning.
static void delay_next_poll(struct pool_client *client, struct pool_channel *poll, double now) {
    poll->not_before =
        poll->started + (client->paused ? SLOW_POLL_SECONDS : POOL_CLIENT_STEP_SECONDS);
    bool cut_short = now < poll->started + poll->wait_seconds / 2 && !client->paused;
    if (cut_short && !client->warned_of_name_clash) {
        client->warned_of_name_clash = true;
        log_warning("%s: a wait was cut short; is another worker using this name?",
                    pool_client_name(client));
    }
}

// `idle_cause` is the server's, or NULL if it gave work.
static void update_paused(struct pool_client *client, const char *idle_cause) {
    bool paused = work_is_paused(idle_cause);
    if (paused && !client->paused)
        log_warning("%s: the server has %s this worker", pool_client_name(client), idle_cause);
    else if (!paused && client->paused)
        log_info("%s: the server has resumed this worker", pool_client_name(client));
    client->paused = paused;
}

// Only a poll's answer stops the search. After an empty fetch, the leases in hand are finished.
static void on_no_lease(struct pool_client *client, struct pool_server *server,
                        enum channel_kind kind, double now) {
    struct pool_channel *channel = &server->connection.channels[kind];
    const cJSON *reply = channel->call.reply; // NULL if the poll's job has not changed.
    bool was_paused = client->paused;
    if (reply)
        update_paused(client, work_idle_cause(reply));
    if (kind == CHANNEL_FETCH) {
        client->fetch_found_nothing = true;
        return;
    }
    if (reply && (client->paused || *server->poll_job))
        lease_queue_drop(&client->shared->leases, client->paused ? NULL : server->poll_job);
    if (reply)
        server_choice_on_no_work(client, server, now);
    if ((!reply || !*server->poll_job) && was_paused == client->paused)
        delay_next_poll(client, channel, now);
}

static bool invites_to_factor(const struct pool_client *client, const cJSON *reply) {
    const char *cause = work_idle_cause(reply);
    return client->shared->request.ecm && cause && strcmp(cause, ECM_IDLE_CAUSE) == 0;
}

// No more polls are sent until the batch queue has run dry.
static void switch_to_factoring(struct pool_client *client, struct pool_server *server,
                                double now) {
    update_paused(client, NULL);
    lease_queue_drop(&client->shared->leases, NULL);
    client->shared->batches.invited = true;
    server_choice_on_work(server);
    // If no batch comes after all, the poll and the request for a batch must not spin.
    server->connection.channels[CHANNEL_POLL].not_before = now + POOL_CLIENT_STEP_SECONDS;
}

static bool read_lease(const struct shared_state *shared, struct call *call, struct lease *lease) {
    if (!lease_decode(call->reply, lease, &call->error))
        return fail(&call->error, "the server's lease is malformed: %s", call->error.message);
    return shared->request.algos[algo_index(lease->terms.algo)] ||
           fail(&call->error, "the server leased an algorithm that was not asked for");
}

static void on_lease(struct pool_client *client, struct pool_server *server, enum channel_kind kind,
                     const struct lease *lease, double now) {
    struct lease_queue *leases = &client->shared->leases;
    struct held_lease *held = lease_queue_add(leases, lease, server->number, now);
    // Every server is sent every stamp. That is how one learns that a standby has taken over.
    static_assert((int)SERVERS_MAX <= STAMPS_MAX, "a request has a stamp for each server");
    client->shared->request.stamps[server->number] = lease->stamp;
    server_choice_on_work(server);
    if (!pool_client_is_active(client, server) || !takes_leases(client))
        return;
    client->fetch_found_nothing = false;
    update_paused(client, NULL);
    if (kind == CHANNEL_POLL)
        lease_queue_take_polled(leases, held, server->poll_job);
    else
        lease_queue_take_fetched(leases, held, server->fetch_job, now);
    // Once a hung device's leases have expired, the server answers every poll at once with another.
    bool no_room = held != leases->current && held != leases->next;
    if (kind == CHANNEL_POLL && no_room && strcmp(lease->job, server->poll_job) == 0)
        server->connection.channels[CHANNEL_POLL].not_before = now + SLOW_POLL_SECONDS;
}

bool pool_client_on_work(struct pool_client *client, struct pool_server *server,
                         enum channel_kind kind, double now) {
    struct call *call = &server->connection.channels[kind].call;
    bool leased = call->reply && !cJSON_HasObjectItem(call->reply, "idle");
    struct lease lease;
    if (!call_succeeded(call) || (leased && !read_lease(client->shared, call, &lease)))
        return false;
    bool invited = invites_to_factor(client, call->reply);
    if (!pool_client_is_active(client, server))
        server_choice_on_spare_answer(client, server, leased || invited, now);
    if (leased)
        on_lease(client, server, kind, &lease, now);
    else if (invited && kind == CHANNEL_POLL)
        switch_to_factoring(client, server, now);
    else if (pool_client_is_active(client, server))
        on_no_lease(client, server, kind, now);
    return true;
}
