#include "worker/pool_client/pool_client_private.h"

#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/random.h"
#include "worker/options/servers.h"

enum { FIRST_REPORT_SECONDS = 1, LOG_SECONDS = 30 };
enum { SILENCE_SECONDS = 6 }; // Enough for three keep-alives in a row to be lost.

static void log_too_hot(const struct pool_client *client) {
    bool core = client->heat.resume > 0;
    log_warning("%s%s is too hot at %.0f C, and rests until it is down to %.0f C",
                pool_client_name(client), core ? "" : "'s memory",
                core ? client->readings.celsius : client->readings.memory_celsius,
                core ? client->heat.resume : client->heat.memory_resume);
}

static void check_temperature(struct pool_client *client) {
    struct shared_state *shared = client->shared;
    const struct worker_options *options = shared->options;
    // NVML can take milliseconds, which the search thread must not wait for.
    pthread_mutex_unlock(&shared->mutex);
    client->readings = sensors_read(shared->device->sensors);
    pthread_mutex_lock(&shared->mutex);

    bool was_too_hot = heat_is_too_hot(&client->heat);
    heat_update(&client->heat,
                (struct heat_limits){options->pause_celsius, options->resume_celsius},
                &client->readings);
    if (!was_too_hot && heat_is_too_hot(&client->heat)) {
        log_too_hot(client);
        pool_client_drop_work(client);
    } else if (was_too_hot && !heat_is_too_hot(&client->heat)) {
        log_info("%s has cooled to %.0f C, and works again", pool_client_name(client),
                 client->readings.celsius);
    }
}

// The calls in flight carry the old token, so they are abandoned, to be made again.
static void change_token(struct pool_client *client, struct pool_server *server,
                         const char *token) {
    struct pool_connection *connection = &server->connection;
    log_info("%s: trying a new token at %s", pool_client_name(client), connection->url);
    if (connection->channels[CHANNEL_REPORT].call.state == CALL_RUNNING)
        *server->report_flag = true;
    server->claims_lease = NULL;
    server->progress_batch = server->results_batch = NULL;
    pool_connection_reset_all(connection);
    COPY_TEXT(server->token, token);
    client_set_token(connection->http, token);
}

// Reads the token file again before retrying a call that another token might get through. A file
// that cannot be read may be half written, and changes nothing.
static void check_token(struct pool_client *client, struct pool_server *server, double now) {
    bool due = false;
    for (enum channel_kind kind = 0; kind < CHANNELS; kind++) {
        const struct pool_channel *channel = &server->connection.channels[kind];
        due |= (channel->denied || channel->rejection == REJECTION_TOO_MANY) &&
               pool_connection_is_free(&server->connection, kind, now);
    }
    char token[TOKEN_MAX];
    if (due &&
        servers_read_token(client->shared->options, server->number, token, &(struct error){""}) &&
        strcmp(token, server->token) != 0)
        change_token(client, server, token);
}

static bool dispatch(struct pool_client *client, struct pool_server *server, enum channel_kind kind,
                     double now) {
    switch (kind) {
    case CHANNEL_CLAIM:
        return pool_client_on_claims(client, server);
    case CHANNEL_REPORT:
        return pool_client_on_report(client, server);
    case CHANNEL_BATCH:
        return pool_client_on_batch(client, server, now);
    case CHANNEL_PROGRESS:
        return pool_client_on_progress(client, server, now);
    case CHANNEL_RESULTS:
        return pool_client_on_results(client, server, now);
    default:
        return pool_client_on_work(client, server, kind, now);
    }
}

static void finish_call(struct pool_client *client, struct pool_server *server,
                        enum channel_kind kind, double now) {
    struct shared_state *shared = client->shared;
    const struct pool_channel *channel = &server->connection.channels[kind];
    if (call_succeeded(&channel->call))
        shared->heartbeat->admitted = true;
    bool understood = dispatch(client, server, kind, now);
    bool active = pool_client_is_active(client, server);
    // A token that has never worked is a mistake in the settings, which waiting would not mend.
    if (active && call_is_denied(&channel->call) && !shared->heartbeat->admitted &&
        !pool_client_has_fault_to_report(client)) {
        const struct rejection_text *text = &rejection_texts[call_rejection(&channel->call)];
        error_set(&client->token_error, "%s: %s. %s", text->words, channel->call.error.message,
                  text->advice);
        shared->heartbeat->out_of_service = client->token_rejected = true;
        pool_connection_reset(&server->connection, kind);
        return;
    }
    // A server that comes back may have work that it did not have before.
    if (active && server->connection.unreachable)
        client->fetch_found_nothing = false;
    pool_connection_finish(&server->connection, kind, understood, now);
    // The device mines on while a server is away. But a server that keeps denying the token may
    // never take the claims, so the device rests.
    if (active && channel->denied && now - channel->down_since >= shared->options->failover_seconds)
        lease_queue_drop(&shared->leases, NULL);
}

static void run_timers(struct pool_client *client, double now) {
    struct shared_state *shared = client->shared;
    if (now >= client->report_at || (shared->search_done && !client->last_report_scheduled)) {
        client->report_at = now + shared->options->report_seconds;
        client->last_report_scheduled = shared->search_done;
        check_temperature(client);
        pool_client_schedule_reports(client);
    }
    live_stats_update(&shared->heartbeat->stats, &client->stats_baseline, &shared->counters,
                      client->readings, now);
    if (now >= client->log_at && !shared->heartbeat->on_terminal) {
        client->log_at = now + LOG_SECONDS;
        counters_log(&shared->counters, pool_client_name(client), "so far");
    }
}

static enum idle_cause idle_cause(struct pool_client *client) {
    if (heat_is_too_hot(&client->heat))
        return IDLE_TOO_HOT;
    if (pool_connection_is_down(&pool_client_active(client)->connection))
        return IDLE_SERVER_AWAY;
    return client->paused ? IDLE_PAUSED : IDLE_WAITING;
}

void pool_client_step(struct pool_client *client, double now) {
    struct shared_state *shared = client->shared;
    struct pool_server *end = client->servers + client->server_count;
    for (struct pool_server *server = client->servers; server < end; server++)
        for (enum channel_kind kind = 0; kind < CHANNELS; kind++)
            if (server->connection.channels[kind].call.state == CALL_FINISHED)
                finish_call(client, server, kind, now);

    run_timers(client, now);
    pool_client_check_stop(client, now);
    pool_client_tidy_batches(client, now);
    shared->idle_cause = idle_cause(client);
    shared->heartbeat->stats.server_away = shared->idle_cause == IDLE_SERVER_AWAY;
    shared->heartbeat->stats.rejection =
        pool_connection_rejection(&pool_client_active(client)->connection);
    shared->heartbeat->client_beat = now;
    pthread_cond_signal(&shared->changed);

    for (struct pool_server *server = client->servers; server < end; server++) {
        pool_connection_check_poll(&server->connection);
        pool_connection_check_overdue(&server->connection, shared->options->failover_seconds, now);
        check_token(client, server, now);
        pool_client_send_work(client, server, now);
        pool_client_send_claims(client, server, now);
        pool_client_send_batches(client, server, now);
        pool_client_send_report(client, server, now);
    }
}

void pool_client_begin(struct pool_client *client, double now) {
    client->report_at = now + FIRST_REPORT_SECONDS;
    client->log_at = now + LOG_SECONDS;
    check_temperature(client);
}

static void log_unanswered(const struct pool_client *client, size_t server) {
    const char *url = client->servers[server].connection.url;
    size_t claims = client->shared->leases.claim_counts[server];
    if (claims > 0)
        log_warning("%s: stopping with %zu claims unanswered by %s", pool_client_name(client),
                    claims, url);
    unsigned curves = batch_queue_undelivered(&client->shared->batches, server);
    if (curves > 0)
        log_warning("%s: stopping with the results of %u curves unanswered by %s",
                    pool_client_name(client), curves, url);
}

bool pool_client_run(struct pool_client *client, int stop, struct error *error) {
    struct shared_state *shared = client->shared;
    pthread_mutex_lock(&shared->mutex);
    double now = clock_steady();
    pool_client_begin(client, now);
    pool_client_step(client, now);
    while (!pool_client_is_finished(client, now)) {
        pthread_mutex_unlock(&shared->mutex);
        client_wait(shared->waker, stop, POOL_CLIENT_STEP_SECONDS);
        pthread_mutex_lock(&shared->mutex);
        client->signalled |= eventfd_read(stop, &(eventfd_t){0}) == 0;
        pool_client_step(client, now = clock_steady());
    }
    for (size_t server = 0; server < client->server_count; server++)
        log_unanswered(client, server);
    if (client->token_rejected)
        *error = client->token_error;
    else
        counters_log(&shared->counters, pool_client_name(client), "stopped");
    pthread_mutex_unlock(&shared->mutex);
    return !client->token_rejected;
}

// All servers' HTTP clients share the first one's multi handle, so one wait serves them all.
static void open_server(struct pool_client *client, size_t number, const char token[TOKEN_MAX]) {
    struct shared_state *shared = client->shared;
    const char *url = shared->options->servers.urls[number];
    if (number == 0) {
        shared->waker = client_open(ADIT_SERVER, url, token);
        client_trust(shared->waker, &shared->options->trust);
    }
    struct pool_server *server = &client->servers[number];
    server->number = number;
    server->connection = (struct pool_connection){
        .http = number == 0 ? shared->waker : client_open_beside(shared->waker, url, token),
        .identity = &shared->heartbeat->identity,
        .worker = pool_client_name(client),
        .url = url,
    };
    client_set_silence_limit(server->connection.http, SILENCE_SECONDS);
    memcpy(server->token, token, sizeof server->token);
}

struct pool_client *pool_client_open(struct shared_state *shared, struct error *error) {
    char tokens[SERVERS_MAX][TOKEN_MAX];
    if (!servers_read_tokens(shared->options, tokens, error))
        return NULL;
    struct pool_client *client = allocate(sizeof *client);
    client->shared = shared;
    client->server_count = shared->options->servers.count;
    client->stop_deadline = INFINITY;
    uint8_t run[sizeof client->run / 2];
    random_fill(run, sizeof run);
    hex_encode(run, sizeof run, client->run);
    for (size_t number = 0; number < client->server_count; number++)
        open_server(client, number, tokens[number]);
    return client;
}

void pool_client_close(struct pool_client *client) {
    for (size_t number = client->server_count; number-- > 0;) {
        pool_connection_reset_all(&client->servers[number].connection);
        client_close(client->servers[number].connection.http);
    }
    free(client);
}
