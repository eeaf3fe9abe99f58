// adit-server: the coordinator and its doors.
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/program.h"
#include "server/http/door.h"
#include "server/options.h"

struct server {
    struct coordinator *coordinator;
    struct http_door *http;
    struct stratum_door *stratum;
    int doors_closing;
    uv_signal_t signals[2];
};

static void door_closed(void *context) {
    struct server *server = context;
    if (--server->doors_closing == 0)
        coordinator_close(server->coordinator);
}

static void close_doors(struct server *server) {
    server->doors_closing = server->stratum ? 2 : 1;
    coordinator_dismiss(server->coordinator);
    http_door_close(server->http, door_closed, server);
    if (server->stratum)
        stratum_door_close(server->stratum, door_closed, server);
}

// With the handlers gone, a second signal ends the process at once. That loses nothing either.
static void stop(uv_signal_t *signal, int number) {
    struct server *server = signal->data;
    log_info("stopping");
    uv_close((uv_handle_t *)&server->signals[0], NULL);
    uv_close((uv_handle_t *)&server->signals[1], NULL);
    close_doors(server);
}

static bool start(struct server *server, uv_loop_t *loop, const struct options *options,
                  const struct data_folder *folder, struct error *error) {
    struct listener listener;
    if (!listener_open(&listener, &options->listen, error))
        return false;
    struct coordinator_settings wanted = options->coordinator;
    wanted.folder = folder;
    if (!(server->coordinator = coordinator_open(loop, &wanted, error))) {
        close(listener.socket);
        return false;
    }
    struct http_service service = {server->coordinator, options->public_stats};
    if (!(server->http = http_door_open(loop, listener.socket, &service, error))) {
        coordinator_close(server->coordinator);
        return false;
    }
    const struct stratum_settings *stratum = &options->stratum;
    if ((*stratum->plain.host || *stratum->tls.host) &&
        !(server->stratum = stratum_door_open(loop, server->coordinator, stratum, error))) {
        close_doors(server);
        return false;
    }
    for (int i = 0; i < 2; i++) {
        server->signals[i].data = server;
        uv_signal_init(loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], stop, i ? SIGTERM : SIGINT);
    }
    if (!listener.loopback)
        log_warning("tokens will cross the network in clear text: keep it a private one");
    log_info("listening on http://%s", address_text(&listener.bound).text);
    return true;
}

static bool serve(const struct invocation *invocation, struct error *error) {
    const struct options *options = invocation->options;
    umask(077);               // The database holds the key that signs leases.
    signal(SIGXFSZ, SIG_IGN); // A limit on file size is a full disk like any other.
    struct data_folder folder;
    if (!data_folder_open(&folder, options->data, error))
        return false;
    struct server server = {0};
    uv_loop_t *loop = uv_default_loop();
    bool started = start(&server, loop, options, &folder, error);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    data_folder_close(&folder);
    return started;
}

int main(int argc, char **argv) {
    static const struct command commands[] = {{"", NULL, serve, NULL}, {0}};
    static const struct program program = {
        .name = "adit-server",
        .section = "server",
        .help =
            "Runs a pool: leases nonces to workers, verifies their claims and records every share.",
        .commands = commands,
        .settings = server_settings,
        .upstreams = &server_upstreams,
        .complete = options_complete,
    };
    return program_run(&program, &(struct options){0}, argv);
}
