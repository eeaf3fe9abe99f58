// The supervisor: one process per device, so that a fault on one GPU stops no other.
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <uv.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"
#include "worker/options.h"

enum {
    PROVEN_SECONDS = 60, // A process that fails sooner would only fail again, unless it crashed.
    RESTART_SECONDS_MAX = 60,
    GRACE_MILLISECONDS = 10000,
};

struct child {
    struct supervisor *supervisor;
    char device[16];
    uv_process_t process;
    uv_timer_t restart;
    bool running;
    double started;
    uint64_t delay_seconds;
};

struct supervisor {
    uv_loop_t *loop;
    char **argv;
    char host[WORKER_NAME_MAX];
    struct child children[DEVICES_MAX];
    size_t count, failed;
    uv_signal_t signals[2];
    uv_timer_t grace;
    bool stopping;
};

static void restart(uv_timer_t *timer);

static void on_process_closed(uv_handle_t *process) {
    struct child *child = process->data;
    if (child->delay_seconds && !child->supervisor->stopping)
        uv_timer_start(&child->restart, restart, 1000 * child->delay_seconds, 0);
}

static void give_up(struct child *child) {
    log_error("%s is out of service", child->device);
    child->supervisor->failed++;
    child->delay_seconds = 0;
}

static void on_exit_of(uv_process_t *process, int64_t status, int signal_number) {
    struct child *child = process->data;
    child->running = false;
    bool proven = clock_steady() - child->started >= PROVEN_SECONDS;
    if (child->supervisor->stopping) {
        child->supervisor->failed += status != 0 || signal_number == SIGKILL;
    } else if (status != 0 && !proven) {
        give_up(child);
    } else {
        child->delay_seconds = proven ? 1 : MIN(2 * child->delay_seconds + 1, RESTART_SECONDS_MAX);
        log_warning("the process of %s ended (%s); starting it again in %u s", child->device,
                    signal_number ? strsignal(signal_number) : "it exited",
                    (unsigned)child->delay_seconds);
    }
    uv_close((uv_handle_t *)process, on_process_closed);
}

// The child gets the same command line, with the last word on its name and its device.
static void spawn(struct child *child) {
    struct supervisor *supervisor = child->supervisor;
    char *extra[] = {"device", "--name", supervisor->host, "--devices", child->device, NULL};
    size_t count = 0;
    while (supervisor->argv[count])
        count++;
    char **argv = memcpy(allocate(count * sizeof *argv + sizeof extra), supervisor->argv,
                         count * sizeof *argv);
    memcpy(argv + count, extra, sizeof extra);
    uv_stdio_container_t stdio[] = {
        {UV_IGNORE, {0}}, {UV_INHERIT_FD, .data.fd = 1}, {UV_INHERIT_FD, .data.fd = 2}};
    uv_process_options_t options = {.exit_cb = on_exit_of,
                                    .file = "/proc/self/exe",
                                    .args = argv,
                                    .stdio_count = 3,
                                    .stdio = stdio};
    int code = uv_spawn(supervisor->loop, &child->process, &options);
    free(argv);
    child->process.data = child;
    child->running = code == 0;
    child->started = clock_steady();
    if (code != 0) {
        log_error("cannot start a process: %s", uv_strerror(code));
        give_up(child);
        uv_close((uv_handle_t *)&child->process, NULL);
    }
}

static void restart(uv_timer_t *timer) {
    spawn(timer->data);
}

static void signal_children(struct supervisor *supervisor, int number) {
    for (struct child *child = supervisor->children;
         child < supervisor->children + supervisor->count; child++) {
        uv_timer_stop(&child->restart);
        if (child->running)
            uv_process_kill(&child->process, number);
    }
}

static void on_grace_over(uv_timer_t *timer) {
    log_error("a device process did not stop, and is being killed");
    signal_children(timer->data, SIGKILL);
}

static void on_signal(uv_signal_t *handle, int number) {
    struct supervisor *supervisor = handle->data;
    if (!supervisor->stopping)
        uv_timer_start(&supervisor->grace, on_grace_over, GRACE_MILLISECONDS, 0);
    supervisor->stopping = true;
    signal_children(supervisor, SIGTERM);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    uv_close(handle, NULL);
}

// The loop runs as long as a child does, or is due to.
static void supervise(struct supervisor *supervisor, const struct device_list *list) {
    uv_loop_t *loop = supervisor->loop;
    supervisor->grace.data = supervisor;
    uv_timer_init(loop, &supervisor->grace);
    uv_unref((uv_handle_t *)&supervisor->grace);
    for (int i = 0; i < 2; i++) {
        supervisor->signals[i].data = supervisor;
        uv_signal_init(loop, &supervisor->signals[i]);
        uv_signal_start(&supervisor->signals[i], on_signal, i ? SIGTERM : SIGINT);
        uv_unref((uv_handle_t *)&supervisor->signals[i]);
    }
    for (; supervisor->count < list->count; supervisor->count++) {
        struct child *child = &supervisor->children[supervisor->count];
        int number = list->numbers[supervisor->count];
        *child = (struct child){.supervisor = supervisor, .restart.data = child};
        snprintf(child->device, sizeof child->device, number == DEVICE_CPU ? "cpu" : "gpu%d",
                 number);
        uv_timer_init(loop, &child->restart);
        spawn(child);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
}

bool run_supervisor(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    struct supervisor supervisor = {.loop = uv_default_loop(), .argv = invocation->argv};
    COPY_TEXT(supervisor.host, options->name);
    if (!*options->name && (gethostname(supervisor.host, sizeof options->name) != 0 ||
                            !worker_name_check(supervisor.host, error)))
        return fail(error, "this host's name will not do for a worker: give --name");
    char token[TOKEN_MAX];
    struct device_list list;
    if (!file_read_token(options->token_file, token, error) ||
        !devices_resolve(options, &list, error))
        return false;
    supervise(&supervisor, &list);
    return supervisor.failed == 0 ||
           fail(error, "%zu of %zu devices failed", supervisor.failed, supervisor.count);
}
