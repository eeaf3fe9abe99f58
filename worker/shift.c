// A device process: one device working for a pool.
#include "worker/shift.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/random.h"
#include "worker/device/trial.h"
#include "worker/device/tune.h"
#include "worker/options.h"

#define SPEED_TRIAL_SECONDS 0.2

void shift_book(struct shift *shift) {
    double now = clock_steady(), passed = now - shift->booked_until;
    struct duty *seconds = &shift->reports[shift->algo].seconds;
    seconds->elapsed += passed;
    if (shift->state == MINER_PAUSED)
        seconds->idle[IDLE_PAUSED] += passed;
    else if (shift->state == MINER_WAITING)
        seconds->idle[shift->server_away ? IDLE_SERVER_AWAY : IDLE_WAITING] += passed;
    shift->booked_until = now;
}

void shift_log(struct shift *shift, const char *occasion) {
    shift_book(shift);
    const char *worker = shift->request.worker;
    uint64_t hashes = 0, answers = 0;
    for (const struct report *report = shift->reports; report < shift->reports + ALGO_MAX;
         report++) {
        double elapsed = report->seconds.elapsed;
        if (elapsed > 0)
            log_info("%s %s: %s %s, duty cycle %.2f%%, %" PRIu64 " hashes in %.3f s", worker,
                     occasion, report->algo->name,
                     hashrate_text((double)report->hashes / elapsed).text,
                     100 * fmin(report->seconds.busy / elapsed, 1), report->hashes, elapsed);
        hashes += report->hashes;
    }
    for (int status = 0; status < CLAIM_STATUSES; status++)
        answers += shift->answers[status];
    log_info("%s %s: %" PRIu64 " of %" PRIu64 " claims accepted, %" PRIu64 " false hits; %u job "
             "switches, mean %.1f ms, longest %.1f ms; %.3f%% of hashes on replaced jobs",
             worker, occasion, shift->answers[CLAIM_ACCEPTED], answers, shift->false_hits,
             shift->switches.count, 1000 * shift->switches.total / fmax(shift->switches.count, 1),
             1000 * shift->switches.longest,
             100 * (double)shift->replaced_hashes / fmax((double)hashes, 1));
}

static bool take_up_algo(struct shift *shift, const struct options *options,
                         const struct algo *algo, const char *run, struct error *error) {
    struct device *device = shift->device;
    size_t index = shift->algo = algo_index(algo);
    struct measurement measured;
    if (!setups_choose(device, options, algo, error) ||
        !trial_speed(device, algo, false, SPEED_TRIAL_SECONDS, &measured, error))
        return false;
    double speed = device->setups[index].speed = measured_speed(&measured);
    shift->request.algos[index] = true;
    // The pool sizes leases and shares by this, so it must allow for the pauses.
    double launch = setup_launch_seconds(&device->setups[index]);
    shift->request.speeds[index] = speed * launch / (launch + shift->pause_seconds);

    struct report *report = &shift->reports[index];
    *report = (struct report){.algo = algo};
    COPY_TEXT(report->worker, shift->request.worker);
    COPY_TEXT(report->run, run);
    COPY_TEXT(report->device, device->model);
    log_info("%s (%s) passed its %s known answer: %s: about %s", report->worker, device->model,
             algo->name, setup_text(&device->setups[index]).text, hashrate_text(speed).text);
    return true;
}

static bool take_up_algos(struct shift *shift, const struct options *options, struct error *error) {
    uint8_t random[16];
    char run[2 * sizeof random + 1];
    random_fill(random, sizeof random);
    hex_encode(random, sizeof random, run);
    for (size_t i = 0; algo_at(i); i++)
        if (options_include(options, algo_at(i)) &&
            !take_up_algo(shift, options, algo_at(i), run, error))
            return false;
    return true;
}

static int stop_event = -1; // A signal handler has no other way to reach anything.

static void on_stop_signal(int number) {
    eventfd_write(stop_event, 1); // NOLINT(bugprone-signal-handler,cert-sig30-c): it is write(2).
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
    miner->shift->miner_done = true;
    client_wake(miner->shift->client);
    pthread_mutex_unlock(&miner->shift->mutex);
    return NULL;
}

static bool work(struct shift *shift, struct error *error) {
    stop_event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    require(stop_event >= 0, "cannot make an eventfd");
    signal(SIGINT, on_stop_signal);
    signal(SIGTERM, on_stop_signal);

    desk_init(&shift->desk);
    shift->booked_until = clock_steady();
    struct miner_thread miner = {.shift = shift};
    pthread_t thread;
    require(pthread_create(&thread, NULL, run_miner_thread, &miner) == 0, "cannot start a thread");
    pthread_mutex_lock(&shift->mutex);
    bool linked = link_run(shift, stop_event, error);
    pthread_mutex_unlock(&shift->mutex);
    pthread_join(thread, NULL);
    desk_destroy(&shift->desk);
    if (!miner.succeeded)
        *error = miner.error;
    return linked && miner.succeeded;
}

bool run_device(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    prctl(PR_SET_NAME, "adit-device"); // Or `top` would show it as "exe".
    prctl(PR_SET_PDEATHSIG, SIGTERM);  // Never mine on with nobody watching.
    struct shift shift = {
        .report_seconds = options->report_seconds,
        .pause_seconds = options->pause_ms / 1000,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    char token[TOKEN_MAX];
    if (!file_read_token(options->token_file, token, error))
        return false;
    shift.client = client_open(ADIT_SERVER, options->server, token);
    bool worked = false;
    if ((shift.device = devices_open(options, options->devices.numbers[0], error))) {
        snprintf(shift.request.worker, WORKER_NAME_MAX, "%s/%s", options->name, shift.device->name);
        worked = (take_up_algos(&shift, options, error) && work(&shift, error)) ||
                 fail(error, "%s: %s", shift.request.worker, error->message);
        shift.device->functions->close(shift.device);
    }
    client_close(shift.client);
    return worked;
}
