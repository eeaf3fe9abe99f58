// A device process: one device working for a pool.
#include "worker/state/shared_state.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"

enum { LAST_RESORT_SECONDS = 20 }; // Longer than the supervisor waits for a stop.

void shift_book_idle(struct shift *shift, enum idle_cause cause) {
    struct algo_counters *counts = &shift->counters.by_server[shift->server][shift->algo];
    counts->seconds.idle[cause] += counters_add_elapsed(&shift->counters, counts, clock_steady());
}

void shift_pause(struct shift *shift) {
    pthread_mutex_unlock(&shift->mutex);
    usleep((useconds_t)(shift->options->pause_ms * 1000));
    pthread_mutex_lock(&shift->mutex);
    shift_book_idle(shift, IDLE_PAUSED);
}

void shift_open_client(struct shift *shift, size_t server) {
    const char *url = shift->options->servers.urls[server];
    shift->clients[server] = client_open(ADIT_SERVER, url, shift->tokens[server]);
    client_trust(shift->clients[server], &shift->options->trust);
}

static int stop_event = -1; // A signal handler has no other way to reach anything.

// With the supervisor gone, nothing else would end a process whose miner hangs.
static void on_stop_signal(int number) {
    eventfd_write(stop_event, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is write(2).
    alarm(LAST_RESORT_SECONDS);
}

static void catch_stop_signals(void) {
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    require(stop_event >= 0, "cannot make an eventfd");
    signal(SIGINT, on_stop_signal);
    signal(SIGTERM, on_stop_signal);
}

// `error` says why, if the miner did not stop because it was told to.
static void end_mining(struct shift *shift, const struct error *error) {
    if (error && shift->device->faulty) {
        log_error("%s is faulty and is set aside: %s", shift->request.worker, error->message);
        snprintf(shift->fault, FAULT_MAX, "%.*s", FAULT_MAX - 1, error->message);
        text_to_ascii(shift->fault);
        shift->heartbeat->out_of_service = true;
    }
    // A server takes only a report that is later than the last.
    counters_add_elapsed(&shift->counters, &shift->counters.by_server[shift->server][shift->algo],
                         clock_steady());
    shift->heartbeat->working = false;
    shift->miner_done = true;
    shift_wake_link(shift);
}

struct miner_thread {
    struct shift *shift;
    bool succeeded;
    struct error error;
};

static void *run_miner_thread(void *argument) {
    struct miner_thread *miner = argument;
    pthread_mutex_lock(&miner->shift->mutex);
    miner->succeeded = miner_run(miner->shift, &miner->error);
    end_mining(miner->shift, miner->succeeded ? NULL : &miner->error);
    pthread_mutex_unlock(&miner->shift->mutex);
    return NULL;
}

static bool run_link(struct shift *shift, struct error *error) {
    catch_stop_signals();
    pthread_mutex_lock(&shift->mutex);
    bool linked = link_run(shift, stop_event, error);
    pthread_mutex_unlock(&shift->mutex);
    return linked;
}

// The books open where those of the device's last process were left.
static void open_books(struct shift *shift) {
    struct heartbeat *heartbeat = shift->heartbeat;
    shift->counters.until = heartbeat->miner > 0 ? heartbeat->miner : clock_steady();
    if (heartbeat->miner > 0)
        shift_book_idle(shift, IDLE_RESTARTING);
    heartbeat->miner = shift->counters.until;
    heartbeat->link = shift->counters.until;
}

static bool work(struct shift *shift, struct error *error) {
    shift->heartbeat->working = true;
    struct miner_thread miner = {.shift = shift};
    pthread_t thread;
    require(pthread_create(&thread, NULL, run_miner_thread, &miner) == 0, "cannot start a thread");
    bool linked = run_link(shift, error);
    pthread_join(thread, NULL);
    if (!miner.succeeded)
        *error = miner.error;
    return linked && miner.succeeded;
}

static bool serve(struct shift *shift, struct error *error) {
    bool ready = shift_take_up_algos(shift, error) && batch_runner_open(shift, error);
    if (!ready && !shift->device->faulty)
        return false;
    open_books(shift);
    if (ready)
        return work(shift, error);
    // The link runs only to tell the server of the fault.
    end_mining(shift, error);
    run_link(shift, &(struct error){""});
    return false;
}

bool run_device(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    prctl(PR_SET_NAME, "adit-device"); // Or `top` would show it as "exe".
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // Never mine on with nobody watching.
    struct shift shift = {
        .options = options,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    if (!servers_read_tokens(options, shift.tokens, error))
        return false;
    shift.heartbeat = heartbeat_inherit();
    lease_queue_init(&shift.leases);
    batch_queue_init(&shift.batches);
    for (size_t i = 0; i < options->servers.count; i++)
        shift_open_client(&shift, i);
    bool worked = false;
    if ((shift.device = devices_open(options, options->devices.numbers[0], error))) {
        snprintf(shift.request.worker, WORKER_NAME_MAX, "%s/%s", options->name, shift.device->name);
        worked =
            serve(&shift, error) || fail(error, "%s: %s", shift.request.worker, error->message);
        batch_runner_close(&shift.runner);
        shift.device->functions->close(shift.device);
    }
    for (size_t i = 0; i < options->servers.count; i++)
        client_close(shift.clients[i]);
    lease_queue_destroy(&shift.leases);
    batch_queue_destroy(&shift.batches);
    heartbeat_close(shift.heartbeat);
    return worked;
}
