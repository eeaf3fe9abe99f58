// What the pool client's files share. They run with the shared state's mutex held, and but for
// pool_client_run() they take the time as an argument and never wait for the network.
#pragma once

#include "worker/device/heat.h"
#include "worker/pool_client/connection.h"
#include "worker/pool_client/pool_client.h"

#define POOL_CLIENT_STEP_SECONDS 0.25 // The longest time between two steps.

// One address of --server.
struct pool_server {
    size_t number; // Its place in --server.
    struct pool_connection connection;
    char token[TOKEN_MAX];

    // A bit for each server that is known to be the same pool as this one, or another pool.
    unsigned same_pool, other_pool;

    double no_work_since; // 0 unless it has left the device with nothing to search.
    bool has_no_work;     // It is passed over until it gives a lease.

    double no_curves_until; // It is not asked for curves before then, as that has led nowhere.

    // The rest say what the calls in flight are about.
    char poll_job[JOB_ID_MAX], fetch_job[JOB_ID_MAX]; // The current job when each call began.

    struct claims claims;
    struct held_lease *claims_lease;

    struct held_batch *progress_batch, *results_batch;
    bool progress_releases;
    uint32_t results_end; // The place after the last result that is being sent.

    bool report_due[ALGO_MAX];
    bool *report_flag; // In some server's `report_due`. It is set again if the report fails.
    bool report_has_fault;
};

struct pool_client {
    struct shared_state *shared;
    struct pool_server servers[SERVERS_MAX];
    size_t server_count;

    bool fetch_found_nothing; // So only the poll asks for work, until a lease comes.
    bool paused;              // By the active server.
    bool warned_of_name_clash;

    struct sensor_readings readings;
    struct heat heat;

    char run[33]; // Tells this process's reports from those of the device's other processes.
    double report_at, log_at;
    bool last_report_scheduled, fault_reported;
    struct live_stats_baseline stats_baseline;

    bool signalled;           // To stop.
    bool token_rejected;      // Before any call has ever succeeded.
    struct error token_error; // The server's words for that.
    double stop_deadline;     // When to stop waiting for the servers. INFINITY until stopping.
};

// Makes the client ready for its first step.
void pool_client_begin(struct pool_client *client, double now);

// Handles the calls that have finished, and starts those that are due.
void pool_client_step(struct pool_client *client, double now);

static inline struct pool_server *pool_client_active(struct pool_client *client) {
    return &client->servers[client->shared->active_server];
}

static inline bool pool_client_is_active(const struct pool_client *client,
                                         const struct pool_server *server) {
    return server->number == client->shared->active_server;
}

static inline const char *pool_client_name(const struct pool_client *client) {
    return client->shared->request.worker;
}

static inline bool pool_client_takes_work(const struct pool_client *client) {
    return !client->shared->stopping && !heat_is_too_hot(&client->heat);
}

// Exact leases go back to the server as soon as the device has finished their launches.
static inline void pool_client_drop_work(struct pool_client *client) {
    lease_queue_drop(&client->shared->leases, NULL);
    pool_connection_reset(&pool_client_active(client)->connection, CHANNEL_POLL);
}

static inline bool pool_client_has_fault_to_report(const struct pool_client *client) {
    return *client->shared->fault && !client->fault_reported;
}

// Each `send` function starts the calls that are due to a server. Each `on` function handles a
// finished call, and returns whether it succeeded and made sense. If not, the call's error says
// why.

// work.c
void pool_client_send_work(struct pool_client *client, struct pool_server *server, double now);
bool pool_client_on_work(struct pool_client *client, struct pool_server *server,
                         enum channel_kind kind, double now);

// claims.c
void pool_client_send_claims(struct pool_client *client, struct pool_server *server, double now);
bool pool_client_on_claims(struct pool_client *client, struct pool_server *server);

// batches.c
void pool_client_send_batches(struct pool_client *client, struct pool_server *server, double now);
bool pool_client_on_batch(struct pool_client *client, struct pool_server *server, double now);
bool pool_client_on_progress(struct pool_client *client, struct pool_server *server, double now);
bool pool_client_on_results(struct pool_client *client, struct pool_server *server, double now);

// Puts aside the batches that the device can no longer run, and frees those that are closed.
void pool_client_tidy_batches(struct pool_client *client, double now);

// reports.c
void pool_client_send_report(struct pool_client *client, struct pool_server *server, double now);
bool pool_client_on_report(struct pool_client *client, struct pool_server *server);

// Marks a report as due for all counters that have changed, and for those that are in use.
void pool_client_schedule_reports(struct pool_client *client);

// shutdown.c

// Begins or carries on the stop, if there is a reason to stop.
void pool_client_check_stop(struct pool_client *client, double now);

// Whether the stop is over.
bool pool_client_is_finished(const struct pool_client *client, double now);
