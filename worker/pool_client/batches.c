// ECM: fetching batches, renewing them with their progress, and delivering their results.
#include <sys/param.h>

#include "common/log.h"
#include "common/memory.h"
#include "worker/pool_client/same_pool.h"

enum { NO_CURVES_SECONDS = 60 };

static bool has_call_out(const struct pool_client *client, const struct held_batch *held) {
    for (size_t i = 0; i < client->server_count; i++)
        if (client->servers[i].progress_batch == held || client->servers[i].results_batch == held)
            return true;
    return false;
}

// Goes back to mining for a while.
static void stop_asking(struct pool_client *client, struct pool_server *server, double now) {
    server->no_curves_until = now + NO_CURVES_SECONDS;
    client->shared->batches.invited &= !pool_client_is_active(client, server);
}

// A hot device keeps the batch that it is running, which may have cost hours.
void pool_client_tidy_batches(struct pool_client *client, double now) {
    struct batch_queue *batches = &client->shared->batches;
    batches->too_hot = heat_is_too_hot(&client->heat);
    if (!pool_client_takes_work(client))
        batch_queue_put_aside(batches, client->shared->stopping ? HELD_RUNNING : HELD_WAITING);
    for (struct held_batch *held = TAILQ_FIRST(&batches->all), *next; held; held = next) {
        next = TAILQ_NEXT(held, link);
        if (held->postponed)
            stop_asking(client, &client->servers[held->server], now);
        held->postponed = false;
        if (held->state == HELD_CLOSED && held != batches->on_device &&
            !has_call_out(client, held)) {
            checkpoint_folder_remove(&client->shared->checkpoints, held);
            batch_queue_remove(batches, held);
        }
    }
}

static void send_request(struct pool_client *client, struct pool_server *server, double now) {
    const struct shared_state *shared = client->shared;
    if (pool_client_is_active(client, server) && shared_state_can_factor(shared) &&
        now >= server->no_curves_until &&
        batch_queue_wants_batch(&shared->batches, server->number, now))
        pool_connection_post(&server->connection, CHANNEL_BATCH,
                             batch_request_encode(&shared->batch_request), 0, now);
    else
        pool_connection_reset(&server->connection, CHANNEL_BATCH);
}

static bool is_probe_for(const struct pool_client *client, const struct pool_server *server,
                         const struct held_batch *held) {
    return held->state <= HELD_FINISHED && !(held->unwanted_by >> server->number & 1) &&
           same_pool_should_probe(client, server, held->server, CHANNEL_PROGRESS);
}

static bool can_resume(const struct pool_client *client, const struct held_batch *held,
                       double now) {
    return pool_client_takes_work(client) && !client->paused && !held->postponed &&
           now >= client->servers[held->server].no_curves_until;
}

static void send_progress(struct pool_client *client, struct pool_server *server, double now) {
    const struct batch_queue *batches = &client->shared->batches;
    struct held_batch *held, *due = NULL;
    TAILQ_FOREACH (held, &batches->all, link)
        if ((held->server == server->number || is_probe_for(client, server, held)) &&
            batch_queue_has_update(batches, held, now) &&
            (held->state != HELD_SHELVED || can_resume(client, held, now)) &&
            (!due || held->renewed_at < due->renewed_at))
            due = held;
    if (!(server->progress_batch = due)) {
        pool_connection_reset(&server->connection, CHANNEL_PROGRESS);
        return;
    }
    server->progress_releases = due->state == HELD_GIVEN_UP;
    struct batch_progress progress = {.done = due->done, .release = server->progress_releases};
    COPY_TEXT(progress.worker, client->shared->request.worker);
    COPY_TEXT(progress.batch, due->batch.id);
    COPY_TEXT(progress.declined, due->declined);
    pool_connection_post(&server->connection, CHANNEL_PROGRESS, batch_progress_encode(&progress), 0,
                         now);
}

static void send_results(struct shared_state *shared, struct pool_server *server, double now) {
    struct held_batch *held;
    TAILQ_FOREACH (held, &shared->batches.all, link)
        if (held->server == server->number && held->state == HELD_FINISHED)
            break;
    if (!(server->results_batch = held)) {
        pool_connection_reset(&server->connection, CHANNEL_RESULTS);
        return;
    }
    struct batch_results part = {
        .first = held->delivered,
        .count = MIN(held->results.count - held->delivered, batch_results_most(held->batch.bits)),
        .curves = held->results.curves + held->delivered,
    };
    COPY_TEXT(part.worker, shared->request.worker);
    COPY_TEXT(part.batch, held->batch.id);
    server->results_end = part.first + part.count;
    // Encoding the results takes milliseconds, which the search thread must not wait for.
    pthread_mutex_unlock(&shared->mutex);
    pool_connection_post(&server->connection, CHANNEL_RESULTS, batch_results_encode(&part), 0, now);
    pthread_mutex_lock(&shared->mutex);
}

void pool_client_send_batches(struct pool_client *client, struct pool_server *server, double now) {
    if (pool_connection_is_free(&server->connection, CHANNEL_BATCH, now))
        send_request(client, server, now);
    if (pool_connection_is_free(&server->connection, CHANNEL_PROGRESS, now))
        send_progress(client, server, now);
    if (pool_connection_is_free(&server->connection, CHANNEL_RESULTS, now))
        send_results(client->shared, server, now);
}

// Whether a request that brought no batch would only fail again. Any other failure would stop
// mining as well.
static bool is_hopeless(const struct call *call) {
    return call->status && call->status < 500 && call->status != 408 && call->status != 429 &&
           !call_is_denied(call);
}

static bool read_batch(struct call *call, struct curve_batch *batch) {
    return call_succeeded(call) &&
           (curve_batch_decode(call->reply, batch, &call->error) ||
            fail(&call->error, "the server's batch is malformed: %s", call->error.message));
}

bool pool_client_on_batch(struct pool_client *client, struct pool_server *server, double now) {
    struct batch_queue *batches = &client->shared->batches;
    struct call *call = &server->connection.channels[CHANNEL_BATCH].call;
    bool active = pool_client_is_active(client, server);
    struct curve_batch batch;
    if (call_succeeded(call) && !call->reply) { // The server has no curves left.
        batches->invited &= !active;
        return true;
    }
    if (!read_batch(call, &batch)) {
        if (is_hopeless(call))
            stop_asking(client, server, now);
        return false;
    }
    struct held_batch *held = batch_queue_add(batches, &batch, server->number, now);
    if (!active || !batches->invited)
        held->state = HELD_GIVEN_UP;
    server->connection.channels[CHANNEL_POLL].not_before = 0;
    return true;
}

static bool read_answer(struct call *call, struct batch_answer *answer) {
    return call_succeeded(call) &&
           (batch_answer_decode(call->reply, answer, &call->error) ||
            fail(&call->error, "the server's answer on a batch is malformed: %s",
                 call->error.message));
}

static bool gives_up(const struct pool_client *client, const struct pool_channel *channel) {
    if (!channel_is_refused_too_often(channel))
        return false;
    log_error("%s: giving up a batch, which the server keeps refusing", pool_client_name(client));
    return true;
}

static void apply_status(struct pool_client *client, struct held_batch *held,
                         enum batch_status status, double now) {
    struct batch_queue *batches = &client->shared->batches;
    if (status == BATCH_UNWANTED || status == BATCH_STOPPED) {
        if (held->state == HELD_SHELVED)
            log_info("%s drops its checkpoint of batch %s, which the server no longer wants",
                     pool_client_name(client), held->batch.id);
        held->state = HELD_CLOSED;
    } else if (status == BATCH_PAUSED && held->state < HELD_FINISHED) {
        held_batch_put_aside(held);
        batches->invited &= held->server != client->shared->active_server;
    } else if (held->state == HELD_SHELVED && held != batches->on_device &&
               can_resume(client, held, now)) {
        held->state = HELD_WAITING;
        pool_client_drop_work(client);
    }
}

// Another pool calls the batch unwanted, but so does the same pool once the job is over. So that
// answer settles only where this one batch does not go. `answer` is NULL if there was none.
static void on_probe(struct pool_server *server, struct held_batch *held,
                     const struct batch_answer *answer) {
    bool wanted = answer && answer->status == BATCH_CARRY_ON;
    if (same_pool_record(server, held->server, CHANNEL_PROGRESS,
                         wanted ? PROBE_KNOWN : PROBE_UNCLEAR))
        held->server = server->number;
    else if (answer)
        held->unwanted_by |= 1U << server->number;
}

bool pool_client_on_progress(struct pool_client *client, struct pool_server *server, double now) {
    struct pool_channel *channel = &server->connection.channels[CHANNEL_PROGRESS];
    struct held_batch *held = server->progress_batch;
    server->progress_batch = NULL;
    struct batch_answer answer;
    bool understood = read_answer(&channel->call, &answer);
    if (held->server != server->number) {
        on_probe(server, held, understood ? &answer : NULL);
    } else if (understood ? server->progress_releases : gives_up(client, channel)) {
        held->state = HELD_CLOSED;
    } else if (understood) {
        held->renewed_at = now;
        apply_status(client, held, answer.status, now);
    }
    return understood;
}

bool pool_client_on_results(struct pool_client *client, struct pool_server *server, double now) {
    struct pool_channel *channel = &server->connection.channels[CHANNEL_RESULTS];
    struct held_batch *held = server->results_batch;
    server->results_batch = NULL;
    struct batch_answer answer;
    if (!read_answer(&channel->call, &answer)) {
        if (gives_up(client, channel))
            held->state = HELD_GIVEN_UP;
        return false;
    }
    held->delivered = MAX(held->delivered, server->results_end);
    apply_status(client, held,
                 held->delivered < held->results.count ? answer.status : BATCH_UNWANTED, now);
    return true;
}
