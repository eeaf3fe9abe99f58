#include "worker/supervisor/child.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/device/device.h"
#include "worker/state/reservation.h"

static void restart(uv_timer_t *timer);

static void on_process_closed(uv_handle_t *process) {
    struct device_child *child = process->data;
    if (!child->failed && !child->stopping)
        uv_timer_start(&child->restart, restart, UINT64_C(1000) * child->delay_seconds, 0);
}

static void give_up(struct device_child *child) {
    log_error("%s is out of service", child->device);
    child->failed = true;
}

// A device that fails before it has ever been ready for work would only fail again.
static bool has_worked(const struct device_child *child) {
    return child->heartbeat->search_beat > 0;
}

// A start that one kernel has spoilt is worth another, with the next kernel.
static bool has_kernel_to_try(const struct device_child *child) {
    for (size_t i = 0; i < ALGO_MAX; i++)
        if (kernel_record_wants_restart(&child->heartbeat->kernels[i]))
            return true;
    return false;
}

static void plan_restart(struct device_child *child, const char *cause) {
    double worked_seconds = child->heartbeat->search_beat - child->started;
    child->delay_seconds = watchdog_restart_delay(child->delay_seconds, worked_seconds);
    log_warning("the process of %s ended (%s); starting it again in %u s", child->device, cause,
                child->delay_seconds);
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal_number) {
    struct device_child *child = process->data;
    if (child->stopping) {
        child->failed = status != 0 || signal_number == SIGKILL;
    } else if (child->heartbeat->out_of_service ||
               (status != 0 && !has_worked(child) && !has_kernel_to_try(child))) {
        give_up(child);
    } else {
        const char *cause = signal_number ? strsignal(signal_number) : "it exited";
        plan_restart(child, child->state == CHILD_RUNNING ? cause : "it hung");
    }
    child->state = CHILD_GONE;
    uv_close((uv_handle_t *)process, on_process_closed);
}

// The process gets the supervisor's own command line, with flags added that override its name and
// its devices.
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
        [RESERVATION_DESCRIPTOR] = {UV_INHERIT_FD, .data.fd = child->settings->reservations},
    };
    uv_process_options_t options = {.exit_cb = on_exit_of,
                                    .file = "/proc/self/exe",
                                    .args = command_line(child),
                                    .stdio_count = COUNT_OF(stdio),
                                    .stdio = stdio};
    child->heartbeat->beating = false;
    child->heartbeat->stats.activity = ACTIVITY_STARTING;
    int code = uv_spawn(child->settings->loop, &child->process, &options);
    free(options.args);
    child->process.data = child;
    child->state = code == 0 ? CHILD_RUNNING : CHILD_GONE;
    child->started = clock_steady();
    watchdog_reset(&child->watchdog);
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

void child_start(struct device_child *child, const struct child_settings *settings,
                 const struct card *card) {
    *child = (struct device_child){
        .settings = settings, .restart.data = child, .watchdog = {settings->hang_seconds}};
    COPY_TEXT(child->device, device_name(card->number).text);
    child->id = card->id;
    if (card->missing) // Its address may have passed to another card.
        *child->id.pci = '\0';
    child->heartbeat = heartbeat_create(settings->identity, card, &child->heartbeat_descriptor);
    uv_timer_init(settings->loop, &child->restart);
    spawn(child);
}

static void kill_process(struct device_child *child) {
    uv_process_kill(&child->process, SIGKILL);
    child->state = CHILD_KILLED;
    watchdog_reset(&child->watchdog);
}

static void watch_running(struct device_child *child, double seconds) {
    enum watchdog_verdict verdict =
        watchdog_check(&child->watchdog, child->heartbeat, child->stopping, seconds);
    if (verdict == WATCHDOG_HUNG)
        log_error("%s has made no progress for %.0f s, and its process is being killed",
                  child->device, watchdog_allowance(&child->watchdog, child->heartbeat));
    else if (verdict == WATCHDOG_SLOW_TO_STOP)
        log_error("a device process did not stop, and is being killed");
    if (verdict != WATCHDOG_FINE)
        kill_process(child);
}

// Continues a stopped process, so that it can end cleanly. A running process must not get SIGCONT:
// that discards the SIGSTOP that a tracer waits for, and LeakSanitizer traces a process at its
// exit.
static void thaw(struct device_child *child) {
    siginfo_t frozen = {0};
    if (waitid(P_PID, (id_t)child->process.pid, &frozen, WSTOPPED | WNOHANG) == 0 && frozen.si_pid)
        uv_process_kill(&child->process, SIGCONT);
}

void child_watch(struct device_child *child, double seconds) {
    if (child->state == CHILD_RUNNING) {
        if (child->stopping)
            thaw(child);
        watch_running(child, seconds);
    } else if (child->state == CHILD_KILLED && watchdog_check_killed(&child->watchdog, seconds)) {
        // The process still holds the device, so a new one could only get stuck beside it.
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
