#include "worker/supervisor/supervisor.h"

#include <signal.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/error_stream.h"
#include "common/memory.h"
#include "worker/options/devices.h"
#include "worker/options/servers.h"
#include "worker/state/reservation.h"
#include "worker/supervisor/health.h"
#include "worker/supervisor/status_line.h"
#include "worker/supervisor/status_socket.h"

enum { WATCH_MILLISECONDS = 500 };

struct supervisor {
    struct child_settings settings;
    struct device_child children[DEVICES_MAX];
    size_t count;
    struct worker_health health;
    uv_signal_t signals[2];
    uv_timer_t watch;
};

// Each tick counts as the same time, however late it comes. watchdog.h says why.
static void on_watch(uv_timer_t *timer) {
    struct supervisor *supervisor = timer->data;
    for (size_t i = 0; i < supervisor->count; i++)
        child_watch(&supervisor->children[i], WATCH_MILLISECONDS / 1000.0);
    status_line_show(supervisor->children, supervisor->count);
    health_publish(&supervisor->health, supervisor->children, supervisor->count);
}

static void on_signal(uv_signal_t *handle, int number) {
    struct supervisor *supervisor = handle->data;
    sd_notify(false, "STOPPING=1");
    for (size_t i = 0; i < supervisor->count; i++)
        child_stop(&supervisor->children[i]);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    if (!uv_is_closing(handle))
        uv_close(handle, NULL);
}

// Returns how many devices failed.
static size_t supervise(struct supervisor *supervisor, const struct device_list *list) {
    uv_loop_t *loop = supervisor->settings.loop;
    supervisor->watch.data = supervisor;
    uv_timer_init(loop, &supervisor->watch);
    uv_timer_start(&supervisor->watch, on_watch, WATCH_MILLISECONDS, WATCH_MILLISECONDS);
    uv_unref((uv_handle_t *)&supervisor->watch);
    for (int i = 0; i < 2; i++) {
        supervisor->signals[i].data = supervisor;
        uv_signal_init(loop, &supervisor->signals[i]);
        uv_signal_start(&supervisor->signals[i], on_signal, i ? SIGTERM : SIGINT);
        uv_unref((uv_handle_t *)&supervisor->signals[i]);
    }
    supervisor->count = list->count;
    for (size_t i = 0; i < list->count; i++)
        child_start(&supervisor->children[i], &supervisor->settings, &list->cards[i]);
    struct status_socket status;
    status_socket_open(&status, &supervisor->settings, supervisor->children, supervisor->count);

    uv_run(loop, UV_RUN_DEFAULT);
    status_line_show(NULL, 0);
    uv_walk(loop, close_handle, NULL);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    status_socket_close(&status);
    size_t failed = 0;
    for (size_t i = 0; i < list->count; i++) {
        failed += supervisor->children[i].failed;
        child_destroy(&supervisor->children[i]);
    }
    return failed;
}

// The host is known by its gpu0 even while that card is missing, or a server would take it for
// another host of the same name.
static bool find_devices(const struct worker_options *options, struct device_list *list,
                         struct identity *identity, struct error *error) {
    struct host_cards host;
    devices_survey(options, &host);
    if (!devices_choose(options, &host, list, error))
        return false;
    devices_remember(&host);
    *identity = identity_make(host.survey.list.cards[0].id.uuid);
    return true;
}

bool run_supervisor(const struct invocation *invocation, struct error *error) {
    const struct worker_options *options = invocation->options;
    char host[WORKER_NAME_MAX], tokens[SERVERS_MAX][TOKEN_MAX];
    struct device_list list;
    struct identity identity;
    error_stream_detach();
    if (!devices_host(options, host, error) || !servers_read_tokens(options, tokens, error) ||
        !find_devices(options, &list, &identity, error))
        return false;
    struct supervisor supervisor = {
        .settings = {uv_default_loop(), invocation->argv, host, options->hang_seconds, identity}};
    if (!health_open(&supervisor.health, options->health_file, error))
        return false;
    supervisor.settings.reservations = reservation_create_file();
    size_t failed = supervise(&supervisor, &list);
    close(supervisor.settings.reservations);
    health_close(&supervisor.health);
    // A container ends with this process, and takes the guards of any killed devices with it.
    power_hold_recover(options->power.folder);
    return failed == 0 || fail(error, "%zu of %zu devices failed", failed, list.count);
}
