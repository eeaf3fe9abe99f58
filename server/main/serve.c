// A running server: its start, its reloading and its end.
#include <malloc.h>
#include <signal.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "server/http/router.h"
#include "server/main/options.h"

enum { WATCHDOG_MILLISECONDS = 1000 };

static const int signal_numbers[] = {SIGHUP, SIGINT, SIGTERM};

struct identities {
    struct tls_identity http, stratum;
};

struct running_server {
    const struct invocation *invocation;
    struct server_options options; // As they are now.
    struct data_folder folder;
    struct identities identities;
    struct coordinator *coordinator;
    struct http_listener *http;
    struct stratum_listener *stratum;
    struct getwork_listener *getwork;
    int listeners_closing;
    uv_signal_t signals[COUNT_OF(signal_numbers)];
    uv_timer_t watchdog;
};

static bool load_identities(struct identities *identities, const struct server_options *initial,
                            const struct server_options *options, struct error *error) {
    if (!*initial->tls.certificate != !*options->tls.certificate)
        return fail(error, "turning TLS on or off takes a restart");
    return (!*initial->tls.certificate ||
            tls_identity_load(&identities->http, &options->tls, error)) &&
           (!*initial->stratum.tls.host ||
            tls_identity_load(&identities->stratum, &options->stratum.files, error));
}

static void destroy_identities(struct identities *identities) {
    tls_identity_destroy(&identities->http);
    tls_identity_destroy(&identities->stratum);
}

static void log_pin(const struct identities *identities) {
    if (identities->http.credentials)
        log_info("workers can trust this server by --pin %s", identities->http.key_pin);
}

// The certificates are tried first, so that a reload applies everything or nothing.
static bool reload_files(struct running_server *server, const struct server_options *fresh,
                         struct error *error) {
    const struct server_options *initial = server->invocation->options;
    struct identities scratch = {0};
    bool usable = load_identities(&scratch, initial, fresh, error);
    destroy_identities(&scratch);
    return usable && data_folder_read_tokens(&server->folder, error) &&
           load_identities(&server->identities, initial, fresh, error);
}

static void adopt(struct running_server *server, const struct server_options *fresh) {
    for (const struct setting *setting = server_settings; setting->name; setting++) {
        char *field = (char *)&server->options + setting->offset;
        const char *wanted = (const char *)fresh + setting->offset;
        if (setting->reloads)
            memcpy(field, wanted, setting->size);
        else if (memcmp(field, wanted, setting->size) != 0)
            log_warning("the change to %s takes a restart", setting->name);
    }
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): both began as zeros.
    if (memcmp(server->options.upstreams, fresh->upstreams, sizeof fresh->upstreams) != 0)
        log_warning("the change to the upstreams takes a restart");
    coordinator_reload(server->coordinator, &fresh->coordinator);
}

static void reload(struct running_server *server) {
    struct server_options *fresh = allocate(sizeof *fresh);
    struct error error;
    if (program_reread(server->invocation, fresh, &error) && reload_files(server, fresh, &error)) {
        log_pin(&server->identities);
        adopt(server, fresh);
        log_info("the settings are reloaded");
    } else {
        log_error("the settings stay as they were: %s", error.message);
    }
    free(fresh);
}

static void on_listener_closed(void *context) {
    struct running_server *server = context;
    if (--server->listeners_closing == 0)
        coordinator_close(server->coordinator);
}

static void close_listeners(struct running_server *server) {
    server->listeners_closing = 1 + !!server->stratum + !!server->getwork;
    coordinator_begin_shutdown(server->coordinator);
    http_listener_close(server->http, on_listener_closed, server);
    if (server->stratum)
        stratum_listener_close(server->stratum, on_listener_closed, server);
    if (server->getwork)
        getwork_listener_close(server->getwork, on_listener_closed, server);
}

// With the handlers gone, a second signal ends the process at once. That loses nothing either.
static void on_signal(uv_signal_t *signal, int number) {
    struct running_server *server = signal->data;
    if (number == SIGHUP) {
        reload(server);
        return;
    }
    log_info("stopping");
    sd_notify(false, "STOPPING=1");
    uv_close((uv_handle_t *)&server->watchdog, NULL);
    for (size_t i = 0; i < COUNT_OF(server->signals); i++)
        uv_close((uv_handle_t *)&server->signals[i], NULL);
    close_listeners(server);
}

// The watchdog checks only the loop. A failing disk is answered with 503, and a restart would not
// fix it.
static void on_watchdog(uv_timer_t *timer) {
    sd_notify(false, "WATCHDOG=1");
}

static void announce(struct running_server *server, uv_loop_t *loop,
                     const struct listen_socket *listening) {
    bool tls = server->identities.http.credentials;
    if (!listening->loopback && !tls)
        log_warning("tokens will cross the network in clear text: set --tls-cert, or keep it a "
                    "private one");
    char news[sizeof(struct address_text) + 32];
    snprintf(news, sizeof news, "listening on http%s://%s", tls ? "s" : "",
             address_text(&listening->bound).text);
    log_info("%s", news);
    sd_notifyf(false, "READY=1\nSTATUS=%s", news);
    uv_timer_init(loop, &server->watchdog);
    uv_timer_start(&server->watchdog, on_watchdog, 0, WATCHDOG_MILLISECONDS);
}

static bool open_miners_listeners(struct running_server *server, const struct http_service *service,
                                  struct error *error) {
    const struct stratum_settings *stratum = &server->options.stratum;
    const struct getwork_settings *getwork = &server->options.getwork;
    if (getwork_connection_limit(getwork) > 0 &&
        !(server->getwork =
              getwork_listener_open(*service, getwork, &stratum->first_difficulty, error)))
        return false;
    return stratum_connection_limit(stratum) == 0 ||
           (server->stratum = stratum_listener_open(service->loop, server->coordinator, stratum,
                                                    &server->identities.stratum, error));
}

static bool start(struct running_server *server, uv_loop_t *loop, struct error *error) {
    struct server_options *options = &server->options;
    struct listen_socket listening;
    if (!listen_socket_open(&listening, &options->listen, error))
        return false;
    options->coordinator.folder = &server->folder;
    if (!(server->coordinator = coordinator_open(loop, &options->coordinator, error))) {
        close(listening.socket);
        return false;
    }
    bool tls = server->identities.http.credentials;
    unsigned limit = connection_limit() - stratum_connection_limit(&options->stratum) -
                     getwork_connection_limit(&options->getwork);
    struct http_service service = {
        .loop = loop,
        .coordinator = server->coordinator,
        .settings = &options->http,
        .identity = tls ? &server->identities.http : NULL,
        .connection_limit = limit,
        .admit = router_admit,
    };
    if (!(server->http = http_listener_open(listening.socket, &service, error))) {
        coordinator_close(server->coordinator);
        return false;
    }
    if (!open_miners_listeners(server, &service, error)) {
        close_listeners(server);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(server->signals); i++) {
        server->signals[i].data = server;
        uv_signal_init(loop, &server->signals[i]);
        uv_signal_start(&server->signals[i], on_signal, signal_numbers[i]);
    }
    announce(server, loop, &listening);
    return true;
}

static bool serve(struct running_server *server, struct error *error) {
    signal(SIGXFSZ, SIG_IGN); // A limit on file size is a full disk like any other.
    // By default glibc raises both thresholds, and each thread then keeps as much memory as its
    // longest page took.
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    if (!data_folder_open(&server->folder, server->options.data, error))
        return false;
    // Of libuv's threads, readers take two, a backup one and factoring three. Name look-ups must
    // not wait for those.
    setenv("UV_THREADPOOL_SIZE", "8", false);
    uv_loop_t *loop = uv_default_loop();
    bool started = start(server, loop, error);
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    data_folder_close(&server->folder);
    return started;
}

// --check binds no port and leaves the data folder alone, so it can run beside the server.
static bool check(const struct server_options *options, struct error *error) {
    for (const struct upstream_settings *next = options->coordinator.upstreams; *next->section.name;
         next++)
        if (next->kind->check_files && !next->kind->check_files(next, error))
            return fail(error, "[upstream %s]: %s", next->section.name, error->message);
    if (!data_folder_check(options->data, error))
        return false;
    puts("The settings are good.");
    return true;
}

bool run_server(const struct invocation *invocation, struct error *error) {
    struct running_server server = {invocation,
                                    *(const struct server_options *)invocation->options};
    bool ok = load_identities(&server.identities, &server.options, &server.options, error);
    log_pin(&server.identities);
    ok = ok && (server.options.check ? check(&server.options, error) : serve(&server, error));
    destroy_identities(&server.identities);
    return ok;
}
