// adit-server: the coordinator and its doors.
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/log.h"
#include "common/program.h"
#include "server/http/door.h"

struct options {
    char data[PATH_MAX - 32];
    struct address listen;
    unsigned upstream;
    bool public_stats;
    struct pool_rules rules;
    struct upstream_settings upstream_settings;
};

static const char *const upstream_names[] = {"devnet", "none", NULL};
static const struct upstream_kind *const upstream_kinds[] = {&devnet_upstream, NULL};

#define FIELD(member) SETTING_FIELD(struct options, member)

static const struct setting settings[] = {
    {"data", "DIR", FIELD(data), setting_text, .required = 1,
     .help = "the folder for the database and the tokens; made if missing"},
    {"listen", "HOST:PORT", FIELD(listen), setting_address, "127.0.0.1:8390",
     .help = "where to serve HTTP"},
    {"upstream", "NAME", FIELD(upstream), setting_choice, "devnet", .choices = upstream_names,
     .help = "devnet, or none to serve only posted jobs"},
    {"algo", "NAME", FIELD(upstream_settings.algo), setting_algo, "qpow", .help = "what to mine"},
    {"public-stats", NULL, FIELD(public_stats), setting_switch,
     .help = "read routes need no token"},
    {"share-difficulty", "N", FIELD(rules.share_difficulty), setting_whole, .min = 1,
     .max = SHARE_DIFFICULTY_MAX, .help = "a fixed share difficulty, in place of vardiff"},
    {"share-seconds", "S", FIELD(rules.share_seconds), setting_real, "5", 1, 600,
     .help = "the time between a worker's shares that vardiff aims at"},
    {"grace-seconds", "S", FIELD(rules.grace_seconds), setting_real, "5", 0, 600,
     .help = "how long shares on a replaced job still count"},
    {"lease-seconds", "S", FIELD(rules.lease_seconds), setting_real, "20", 1, 3000,
     .help = "a silent worker's part of a posted job is reissued after this"},
    {"lease-nonces", "N", FIELD(rules.lease_nonces), setting_whole, "1e15", 1, RANGE_MAX,
     .help = "the most nonces in one lease"},
    {"devnet-block-seconds", "S", FIELD(upstream_settings.devnet_block_seconds), setting_real, "12",
     1, 86400, .help = "the devnet's mean time between blocks"},
    {"devnet-difficulty", "N", FIELD(upstream_settings.devnet_difficulty), setting_whole, .min = 1,
     .max = UINT64_MAX, .help = "a fixed difficulty for the devnet"},
    {0},
};

struct server {
    struct coordinator *coordinator;
    struct http_door *door;
    uv_signal_t signals[2];
};

static void close_coordinator(void *context) {
    struct server *server = context;
    coordinator_close(server->coordinator);
}

// With the handlers gone, a second signal ends the process at once. That loses nothing either.
static void stop(uv_signal_t *signal, int number) {
    struct server *server = signal->data;
    log_info("stopping");
    uv_close((uv_handle_t *)&server->signals[0], NULL);
    uv_close((uv_handle_t *)&server->signals[1], NULL);
    coordinator_dismiss(server->coordinator);
    http_door_close(server->door, close_coordinator, server);
}

static bool start(struct server *server, uv_loop_t *loop, const struct options *options,
                  const struct data_folder *folder, struct error *error) {
    struct listener listener;
    if (!listener_open(&listener, &options->listen, error))
        return false;
    struct coordinator_settings wanted = {options->rules, upstream_kinds[options->upstream],
                                          options->upstream_settings};
    if (!(server->coordinator = coordinator_open(loop, folder->database, &wanted, error))) {
        close(listener.socket);
        return false;
    }
    struct http_service service = {server->coordinator, folder, options->public_stats};
    if (!(server->door = http_door_open(loop, listener.socket, &service, error))) {
        coordinator_close(server->coordinator);
        return false;
    }
    for (int i = 0; i < 2; i++) {
        server->signals[i].data = server;
        uv_signal_init(loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], stop, i ? SIGTERM : SIGINT);
    }
    if (wanted.upstream && wanted.upstream->worthless)
        log_info("mining %s on the %s, whose blocks are worthless",
                 options->upstream_settings.algo->name, wanted.upstream->name);
    if (!listener.loopback)
        log_warning("tokens will cross the network in clear text: keep it a private one");
    log_info("listening on http://%s", listener.name);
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
        "adit-server", "server",
        "Runs a pool: leases nonces to workers, verifies their claims and records every share.",
        commands, settings};
    return program_run(&program, &(struct options){0}, argv);
}
