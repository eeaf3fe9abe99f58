// Stopping: the worker takes no more work, and gives the servers a little time to take the last
// claims, results and reports.
#include "worker/pool_client/pool_client_private.h"

enum { STOP_SECONDS = 3, FAULT_STOP_SECONDS = 30 };

// A faulty device asks for no work, so failover would never take it past a server that is down.
static void take_fault_to_next_server(struct pool_client *client, double now) {
    struct shared_state *shared = client->shared;
    struct pool_connection *connection = &pool_client_active(client)->connection;
    if (!pool_client_has_fault_to_report(client) || !shared->stopping || client->signalled ||
        shared->active_server + 1 == client->server_count ||
        !pool_connection_is_failing(connection))
        return;
    pool_connection_reset(connection, CHANNEL_FETCH);
    shared->active_server++;
    shared_state_count_idle(shared, IDLE_SERVER_AWAY, now);
    pool_client_schedule_reports(client);
    client->stop_deadline = INFINITY;
}

static void begin_stopping(struct pool_client *client) {
    client->shared->stopping = true;
    pool_client_drop_work(client);
    for (size_t i = 0; i < client->server_count; i++) {
        struct pool_server *server = &client->servers[i];
        if (!pool_client_is_active(client, server))
            pool_connection_reset(&server->connection, CHANNEL_FETCH);
        pool_connection_retry_now(&server->connection);
    }
}

void pool_client_check_stop(struct pool_client *client, double now) {
    take_fault_to_next_server(client, now);
    if (!client->signalled && !client->token_rejected && !client->shared->search_done)
        return;
    // A fault is worth a longer wait, unless somebody is waiting for the process to end.
    bool waits_long = pool_client_has_fault_to_report(client) && !client->signalled;
    client->stop_deadline =
        fmin(client->stop_deadline, now + (waits_long ? FAULT_STOP_SECONDS : STOP_SECONDS));
    if (!client->shared->stopping)
        begin_stopping(client);
}

// A step leaves a channel free only if it had nothing to send on it.
static bool is_done_with(const struct pool_client *client, size_t server, double now) {
    const struct pool_connection *connection = &client->servers[server].connection;
    if (client->shared->leases.claim_counts[server] > 0 ||
        batch_queue_undelivered(&client->shared->batches, server) > 0)
        return false;
    if (connection->unreachable && !pool_client_has_fault_to_report(client))
        return true;
    return pool_connection_is_free(connection, CHANNEL_CLAIM, now) &&
           pool_connection_is_free(connection, CHANNEL_REPORT, now) &&
           pool_connection_is_free(connection, CHANNEL_PROGRESS, now) &&
           connection->channels[CHANNEL_FETCH].call.state == CALL_IDLE &&
           connection->channels[CHANNEL_BATCH].call.state == CALL_IDLE;
}

bool pool_client_is_finished(const struct pool_client *client, double now) {
    if (!client->last_report_scheduled)
        return false;
    bool done = true;
    for (size_t server = 0; server < client->server_count; server++)
        done &= is_done_with(client, server, now);
    return done || client->token_rejected || now >= client->stop_deadline;
}
