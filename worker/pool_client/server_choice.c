#include "worker/pool_client/server_choice.h"

#include "common/log.h"

enum { ASK_SECONDS_MAX = 5 };

// The active server is given time to recover. A spare one is down if its last call failed.
static bool is_down(const struct pool_client *client, const struct pool_server *server,
                    double now) {
    if (!pool_client_is_active(client, server))
        return pool_connection_is_failing(&server->connection);
    double seconds = now - pool_connection_down_since(&server->connection);
    return seconds >= client->shared->options->failover_seconds;
}

bool server_choice_is_candidate(const struct pool_client *client, const struct pool_server *server,
                                double now) {
    for (const struct pool_server *better = client->servers; better < server; better++)
        if (!better->has_no_work && !is_down(client, better, now))
            return false;
    // Whatever work it has, a server is no use while it fails to take what was done for it.
    const struct pool_channel *channels = server->connection.channels;
    return pool_client_takes_work(client) && !client->paused &&
           channels[CHANNEL_CLAIM].down_since == 0 && channels[CHANNEL_REPORT].down_since == 0 &&
           channels[CHANNEL_RESULTS].down_since == 0;
}

// If no server has work, the worker waits for it on the first server that is up.
static bool is_place_to_wait(struct pool_client *client, const struct pool_server *server,
                             double now) {
    for (const struct pool_server *better = client->servers; better < server; better++)
        if (!is_down(client, better, now))
            return false;
    const struct pool_server *active = pool_client_active(client);
    const cJSON *reply = server->connection.channels[CHANNEL_FETCH].call.reply;
    return is_down(client, active, now) ||
           (active->has_no_work && !work_is_paused(work_idle_cause(reply)));
}

static void move_to(struct pool_client *client, struct pool_server *server, double now) {
    const struct pool_server *left = pool_client_active(client);
    if (server < left)
        log_info("%s: returning to %s", pool_client_name(client), server->connection.url);
    else
        log_warning("%s: moving to %s, as %s %s", pool_client_name(client), server->connection.url,
                    left->connection.url, is_down(client, left, now) ? "is down" : "has no work");
    pool_client_drop_work(client);
    batch_queue_put_aside(&client->shared->batches, HELD_WAITING);
    client->shared->active_server = server->number;
    client->fetch_found_nothing = false;
    *server->poll_job = *server->fetch_job = '\0';
}

void server_choice_on_spare_answer(struct pool_client *client, struct pool_server *server,
                                   bool has_work, double now) {
    server->has_no_work = !has_work;
    if (server_choice_is_candidate(client, server, now) &&
        (has_work || is_place_to_wait(client, server, now)))
        move_to(client, server, now);
    else if (!has_work)
        server->connection.channels[CHANNEL_FETCH].not_before =
            now + server_choice_ask_seconds(client);
}

void server_choice_on_no_work(const struct pool_client *client, struct pool_server *server,
                              double now) {
    if (client->paused || client->shared->leases.current)
        server_choice_on_work(server);
    else if (server->no_work_since == 0)
        server->no_work_since = now;
    else if (now - server->no_work_since >= client->shared->options->failover_seconds)
        server->has_no_work = true;
}

void server_choice_on_work(struct pool_server *server) {
    server->no_work_since = 0;
    server->has_no_work = false;
}

double server_choice_ask_seconds(const struct pool_client *client) {
    return fmin(client->shared->options->failover_seconds, ASK_SECONDS_MAX);
}
