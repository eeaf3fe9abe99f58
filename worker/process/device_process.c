#include "worker/process/device_process.h"

#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/error_stream.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/options/devices.h"
#include "worker/pool_client/pool_client.h"
#include "worker/process/batch_memory.h"
#include "worker/process/batch_saving.h"
#include "worker/process/search_thread.h"

enum { LAST_RESORT_SECONDS = 20 }; // Longer than the supervisor waits for a stop.

struct device_process {
    struct shared_state shared;
    struct pool_client *client;
    struct search_thread search;
    bool search_succeeded;
    struct error search_error;
};

static int stop_event = -1; // Global, as a signal handler can reach nothing else.

// If the supervisor is gone and the search thread hangs, only the alarm would end the process.
static void on_stop_signal(int number) {
    eventfd_write(stop_event, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is write(2).
    alarm(LAST_RESORT_SECONDS);
}

static bool run_pool_client(struct pool_client *client, struct error *error) {
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    require(stop_event >= 0, "cannot make an eventfd");
    signal(SIGINT, on_stop_signal);
    signal(SIGTERM, on_stop_signal);
    return pool_client_run(client, stop_event, error);
}

static void set_fault(struct shared_state *shared, const struct error *error) {
    snprintf(shared->fault, FAULT_MAX, "%.*s", FAULT_MAX - 1, error->message);
    text_to_ascii(shared->fault);
}

// `error` is NULL if the search stopped because it was told to.
static void end_search(struct shared_state *shared, const struct error *error) {
    if (error && shared->device->faulty) {
        log_error("%s is faulty and is set aside: %s", shared->request.worker, error->message);
        set_fault(shared, error);
        shared->heartbeat->out_of_service = true;
        batch_saving_discard(shared);
    }
    // A server ignores a report whose elapsed time has not grown since the one before.
    struct worker_counters *counters = &shared->counters;
    counters_add_elapsed(counters, &counters->by_server[shared->active_server][shared->algo],
                         clock_steady());
    shared->heartbeat->beating = false;
    shared->search_done = true;
    shared_state_wake_client(shared);
}

static void *run_search_thread(void *argument) {
    struct device_process *process = argument;
    pthread_mutex_lock(&process->shared.mutex);
    process->search_succeeded = search_thread_run(&process->search, &process->search_error);
    end_search(&process->shared, process->search_succeeded ? NULL : &process->search_error);
    pthread_mutex_unlock(&process->shared.mutex);
    return NULL;
}

// After a restart, the time since the device's last process made progress is counted as lost to it.
// A device that only factors has been tuning since it was opened.
static void start_counting(struct shared_state *shared, double opened) {
    struct heartbeat *heartbeat = shared->heartbeat;
    double now = clock_steady(), last_progress = heartbeat->search_beat;
    double started = options_mine(shared->options) ? now : opened;
    shared->counters.until = last_progress > 0 ? last_progress : started;
    if (last_progress > 0)
        shared_state_count_idle(shared, IDLE_RESTARTING, started);
    if (started < now)
        shared_state_count_idle(shared, IDLE_TUNING, now);
    heartbeat->search_beat = now;
    heartbeat->client_beat = now;
}

static bool run_threads(struct device_process *process, struct error *error) {
    process->shared.heartbeat->beating = true;
    pthread_t thread;
    require(pthread_create(&thread, NULL, run_search_thread, process) == 0,
            "cannot start a thread");
    bool client_succeeded = run_pool_client(process->client, error);
    pthread_join(thread, NULL);
    batch_saving_keep_undelivered(&process->shared);
    if (!process->search_succeeded)
        *error = process->search_error;
    return client_succeeded && process->search_succeeded;
}

// For a device that cannot begin work. The pool client runs only to report that.
static void report_fault(struct device_process *process, const struct error *fault) {
    set_fault(&process->shared, fault);
    end_search(&process->shared, fault);
    (void)run_pool_client(process->client, &(struct error){""});
}

static bool work(struct device_process *process, struct error *error) {
    struct shared_state *shared = &process->shared;
    double opened = clock_steady();
    if (options_factor(shared->options))
        checkpoint_folder_open(&shared->checkpoints, shared->options, shared->request.worker,
                               LAST_RESORT_SECONDS, &shared->batches);
    bool ready = search_thread_open(&process->search, shared, error);
    if (!ready && !shared->device->faulty)
        return false;
    start_counting(shared, opened);
    if (!ready)
        report_fault(process, error);
    return ready && run_threads(process, error);
}

// A card that has worked may come back, so the supervisor goes on trying it.
static void report_unopened(struct device_process *process, const struct card *card,
                            const struct error *fault) {
    struct shared_state *shared = &process->shared;
    struct device stand_in = {.id = card->id};
    COPY_TEXT(stand_in.model, card->model);
    COPY_TEXT(shared->heartbeat->model, card->model);
    log_error("%s (%s) cannot work: %s", shared->request.worker, card_text(card).text,
              fault->message);
    shared->device = &stand_in;
    shared->heartbeat->out_of_service = shared->heartbeat->search_beat == 0;
    shared->algo = shared->options->algo ? algo_index(shared->options->algo) : 0;
    start_counting(shared, clock_steady());
    report_fault(process, fault);
    shared->device = NULL;
}

static struct device *open_device(const struct worker_options *options, const struct card *card,
                                  struct power_hold *hold, struct error *error) {
    struct device *device = devices_open(options, card, error);
    if (!device || power_options_apply(&options->power, device, hold, error))
        return device;
    device->functions->close(device);
    return NULL;
}

static bool work_on_device(struct device_process *process, struct error *error) {
    struct shared_state *shared = &process->shared;
    const struct card *card = &shared->heartbeat->card;
    snprintf(shared->request.worker, WORKER_NAME_MAX, "%s/%s", shared->options->name,
             device_name(card->number).text);
    struct power_hold hold;
    if (!(shared->device = open_device(shared->options, card, &hold, error))) {
        report_unopened(process, card, error);
        return fail(error, "%s has not started", shared->request.worker);
    }
    COPY_TEXT(shared->heartbeat->model, shared->device->model);
    log_info("%s has opened its device", shared->request.worker);
    bool worked = work(process, error);
    search_thread_close(&process->search);
    power_hold_release(&hold);
    shared->device->functions->close(shared->device);
    return worked || fail(error, "%s: %s", shared->request.worker, error->message);
}

// A process that was started by hand has no supervisor to tell it its card.
static bool take_card(const struct worker_options *options, struct heartbeat *heartbeat,
                      struct error *error) {
    if (heartbeat->supervised) {
        card_isolate(&heartbeat->card);
        return true;
    }
    struct device_list list;
    if (!devices_resolve(options, &list, error))
        return false;
    heartbeat->card = *devices_first_usable(&list);
    return true;
}

bool run_device(const struct invocation *invocation, struct error *error) {
    prctl(PR_SET_NAME, "adit-device"); // Or `top` would show it as "exe".
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // Never mine on without the supervisor.
    signal(SIGXFSZ, SIG_IGN);          // A limit on file size is a full disk like any other.
    batch_memory_init();
    error_stream_detach();
    struct device_process process = {0};
    shared_state_init(&process.shared, invocation->options, heartbeat_inherit());
    if (take_card(invocation->options, process.shared.heartbeat, error))
        process.client = pool_client_open(&process.shared, error);
    bool worked = process.client && work_on_device(&process, error);
    if (process.client)
        pool_client_close(process.client);
    heartbeat_close(process.shared.heartbeat);
    shared_state_destroy(&process.shared);
    return worked;
}
