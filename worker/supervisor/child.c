#include "worker/supervisor/child.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/device/device.h"

enum {
    PROVEN_SECONDS = 60, // After a process has worked for this long, the back-off starts afresh.
    RESTART_SECONDS_MAX = 60,
    STARTING_SECONDS = 180, // For the driver to compile kernels for a new card, and for tuning.
    GRACE_SECONDS = 10,
    DYING_SECONDS = 3,
};

static void restart(uv_timer_t *timer);

static void on_process_closed(uv_handle_t *process) {
    struct device_child *child = process->data;
    if (!child->failed && !child->stopping)
        uv_timer_start(&child->restart, restart, 1000 * child->delay_seconds, 0);
}

static void give_up(struct device_child *child) {
    log_error("%s is out of service", child->device);
    child->failed = true;
}

// A device that fails before it has ever been ready for work would only fail again.
static bool has_worked(const struct device_child *child) {
    return child->heartbeat->miner > 0;
}

static void plan_restart(struct device_child *child, const char *cause) {
    bool proven = child->heartbeat->miner - child->started >= PROVEN_SECONDS;
    child->delay_seconds = proven ? 1 : MIN(2 * child->delay_seconds + 1, RESTART_SECONDS_MAX);
    log_warning("the process of %s ended (%s); starting it again in %u s", child->device, cause,
                (unsigned)child->delay_seconds);
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal_number) {
    struct device_child *child = process->data;
    if (child->stopping) {
        child->failed = status != 0 || signal_number == SIGKILL;
    } else if (child->heartbeat->out_of_service || (status != 0 && !has_worked(child))) {
        give_up(child);
    } else {
        const char *cause = signal_number ? strsignal(signal_number) : "it exited";
        plan_restart(child, child->state == CHILD_RUNNING ? cause : "it hung");
    }
    child->state = CHILD_GONE;
    uv_close((uv_handle_t *)process, on_process_closed);
}

// The process gets the same command line, with the last word on its name and its device.
static char **command_line(struct device_child *child) {
    const struct child_settings *settings = child->settings;
    char *extra[] = {"device", "--name", settings->host, "--devices", child->device, NULL};
    size_t count = 0;
    while (settings->argv[count])
        count++;
    char **argv = allocate(count * sizeof *argv + sizeof extra);
    memcpy(argv, settings->argv, count * sizeof *argv);
    memcpy(argv + count, extra, sizeof extra);
    return argv;
}

static void spawn(struct device_child *child) {
    uv_stdio_container_t stdio[] = {
        [STDOUT_FILENO] = {UV_INHERIT_FD, .data.fd = STDOUT_FILENO},
        [STDERR_FILENO] = {UV_INHERIT_FD, .data.fd = STDERR_FILENO},
        [HEARTBEAT_DESCRIPTOR] = {UV_INHERIT_FD, .data.fd = child->heartbeat_descriptor},
    };
    uv_process_options_t options = {.exit_cb = on_exit_of,
                                    .file = "/proc/self/exe",
                                    .args = command_line(child),
                                    .stdio_count = COUNT_OF(stdio),
                                    .stdio = stdio};
    child->heartbeat->working = false;
    child->heartbeat->stats.activity = ACTIVITY_STARTING;
    int code = uv_spawn(child->settings->loop, &child->process, &options);
    free(options.args);
    child->process.data = child;
    child->state = code == 0 ? CHILD_RUNNING : CHILD_GONE;
    child->started = clock_steady();
    child->silence = 0;
    if (code != 0) {
        log_error("cannot start a process: %s", uv_strerror(code));
        if (has_worked(child))
            plan_restart(child, "it did not start");
        else
            give_up(child);
        uv_close((uv_handle_t *)&child->process, on_process_closed);
    }
}

static void restart(uv_timer_t *timer) {
    spawn(timer->data);
}

void child_start(struct device_child *child, const struct child_settings *settings, int device) {
    *child = (struct device_child){.settings = settings, .restart.data = child};
    COPY_TEXT(child->device, device_name(device).text);
    child->heartbeat = heartbeat_create(&child->heartbeat_descriptor);
    uv_timer_init(settings->loop, &child->restart);
    spawn(child);
}

static void kill_process(struct device_child *child) {
    uv_process_kill(&child->process, SIGKILL);
    child->state = CHILD_KILLED;
    child->silence = 0;
}

// The older of the two beats moves only while both threads do.
static void watch_running(struct device_child *child) {
    const struct heartbeat *heartbeat = child->heartbeat;
    double allowance = child->settings->hang_seconds + (heartbeat->working ? 0 : STARTING_SECONDS);
    double beat = heartbeat->working ? fmin(heartbeat->miner, heartbeat->link) : 0;
    if (beat != child->last_beat)
        child->silence = 0;
    child->last_beat = beat;
    if (child->silence >= allowance) {
        log_error("%s has made no progress for %.0f s, and its process is being killed",
                  child->device, allowance);
        kill_process(child);
    } else if (child->since_stop >= GRACE_SECONDS) {
        log_error("a device process did not stop, and is being killed");
        kill_process(child);
    }
}

// A frozen process can still end cleanly. No other may get SIGCONT: it discards the SIGSTOP that a
// tracer waits for as it attaches, and LeakSanitizer attaches to a process at its exit.
static void thaw(struct device_child *child) {
    siginfo_t frozen = {0};
    if (waitid(P_PID, (id_t)child->process.pid, &frozen, WSTOPPED | WNOHANG) == 0 && frozen.si_pid)
        uv_process_kill(&child->process, SIGCONT);
}

void child_watch(struct device_child *child, double seconds) {
    child->silence += seconds;
    child->since_stop += child->stopping ? seconds : 0;
    if (child->state == CHILD_RUNNING && child->stopping)
        thaw(child);
    if (child->state == CHILD_RUNNING)
        watch_running(child);
    // It still holds the device, so a successor could only get stuck beside it.
    if (child->state == CHILD_KILLED && child->silence >= DYING_SECONDS) {
        log_error("the process of %s (%d) does not exit, and the device is idle until it does",
                  child->device, child->process.pid);
        child->state = CHILD_STUCK;
    }
    if (child->state == CHILD_STUCK && child->stopping) {
        child->failed = true;
        uv_unref((uv_handle_t *)&child->process);
    }
}

void child_stop(struct device_child *child) {
    child->stopping = true;
    uv_timer_stop(&child->restart);
    if (child->state == CHILD_RUNNING)
        uv_process_kill(&child->process, SIGTERM);
}

void child_destroy(struct device_child *child) {
    heartbeat_close(child->heartbeat);
    close(child->heartbeat_descriptor);
}
