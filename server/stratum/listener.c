#include "server/stratum/listener.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/stratum/session.h"

enum {
    TICK_MILLISECONDS = 100,
    LOGIN_SECONDS = 30,
    IDLE_SECONDS = 900,
    SESSIONS_MAX = 20000,
    ACCEPTS_AT_ONCE = 64,
};

struct entrance {
    uv_poll_t poll;
    struct stratum_door *door;
    int socket;
    bool tls;
};

struct stratum_door {
    struct coordinator *coordinator;
    const struct stratum_settings *settings;
    const struct tls_identity *identity;
    struct entrance entrances[2];
    size_t entrance_count;
    uv_timer_t tick;
    int open_handles;
    TAILQ_HEAD(, session) sessions;
    size_t session_count, session_limit;
    bool closing;
    void (*closed)(void *context);
    void *closed_context;
};

static void on_line(void *context, const char *text, size_t size) {
    struct session *session = context;
    if (session->door->closing)
        return;
    session_hear(session, text, size);
    if (session->logged_in)
        session->deadline = clock_steady() + IDLE_SECONDS;
}

static void on_ended(void *session, const char *cause) {
    session_end(session, cause);
}

static void refresh_all(void *context) {
    struct stratum_door *door = context;
    struct session *session;
    TAILQ_FOREACH (session, &door->sessions, link)
        if (session->lines && session->logged_in)
            session_refresh(session);
}

static void admit(struct stratum_door *door, int socket, bool tls) {
    static const struct line_handler handler = {on_line, on_ended};
    struct session *session = allocate(sizeof *session);
    session->coordinator = door->coordinator;
    session->algo = coordinator_algo(door->coordinator);
    session->dialect = header_form(session->algo) ? &v1_dialect : &quantus_dialect;
    session->door = door;
    miners_take_extranonce(door->coordinator, session->extranonce);
    session->miner.first_difficulty = door->settings->first_difficulty;
    session->deadline = clock_steady() + LOGIN_SECONDS;
    session->lines =
        lines_open(door->tick.loop, socket,
                   tls ? tls_session(GNUTLS_SERVER, door->identity->credentials, NULL) : NULL,
                   &handler, session);
    TAILQ_INSERT_TAIL(&door->sessions, session, link);
    door->session_count++;
}

// With no room, callers wait in the kernel's queue, and the next tick looks again.
static void on_caller(uv_poll_t *poll, int status, int events) {
    const struct entrance *entrance = CONTAINER_OF(poll, struct entrance, poll);
    struct stratum_door *door = entrance->door;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        bool room = door->session_count < door->session_limit;
        int socket =
            room ? accept4(entrance->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
        if (socket < 0) {
            if (!room || errno != EAGAIN)
                uv_poll_stop(poll);
            return;
        }
        admit(door, socket, entrance->tls);
    }
}

static void release_handle(uv_handle_t *handle) {
    struct stratum_door *door = handle->data;
    if (--door->open_handles == 0)
        free(door);
}

static void finish_closing(struct stratum_door *door) {
    for (size_t i = 0; i < door->entrance_count; i++) {
        uv_close((uv_handle_t *)&door->entrances[i].poll, release_handle);
        close(door->entrances[i].socket);
    }
    uv_close((uv_handle_t *)&door->tick, release_handle);
}

// Sessions are freed only here, so that none goes while it is being used.
static void on_tick(uv_timer_t *tick) {
    struct stratum_door *door = tick->data;
    double now = clock_steady();
    for (struct session *session = TAILQ_FIRST(&door->sessions), *next; session; session = next) {
        next = TAILQ_NEXT(session, link);
        if (door->closing ? !session->holds : now > session->deadline)
            session_end(session, door->closing ? NULL : "it has been silent for 15 minutes");
        if (session->lines || session->holds)
            continue;
        TAILQ_REMOVE(&door->sessions, session, link);
        door->session_count--;
        free(session);
    }
    if (door->closing && door->session_count == 0) {
        finish_closing(door);
        door->closed(door->closed_context);
    }
    for (size_t i = 0; i < door->entrance_count && !door->closing; i++)
        if (!uv_is_active((uv_handle_t *)&door->entrances[i].poll))
            uv_poll_start(&door->entrances[i].poll, UV_READABLE, on_caller);
}

static bool open_entrance(struct stratum_door *door, const struct address *address, bool tls,
                          struct error *error) {
    struct listener listener;
    if (!*address->host)
        return true;
    if (!listener_open(&listener, address, error))
        return false;
    struct entrance *entrance = &door->entrances[door->entrance_count++];
    *entrance =
        (struct entrance){.poll.data = door, .door = door, .socket = listener.socket, .tls = tls};
    uv_poll_init(door->tick.loop, &entrance->poll, listener.socket);
    door->open_handles++;
    if (!tls && !listener.loopback)
        log_warning("Stratum passwords are tokens, and will cross the network in clear text");
    log_info("miners can connect to stratum+%s://%s", tls ? "ssl" : "tcp",
             address_text(&listener.bound).text);
    return true;
}

unsigned stratum_door_room(const struct stratum_settings *settings) {
    return *settings->plain.host || *settings->tls.host ? MIN(listener_room() / 2, SESSIONS_MAX)
                                                        : 0;
}

struct stratum_door *stratum_door_open(uv_loop_t *loop, struct coordinator *coordinator,
                                       const struct stratum_settings *settings,
                                       const struct tls_identity *identity, struct error *error) {
    struct stratum_door *door = allocate(sizeof *door);
    *door = (struct stratum_door){
        .coordinator = coordinator,
        .settings = settings,
        .identity = identity,
        .tick.data = door,
        .open_handles = 1,
        .session_limit = stratum_door_room(settings),
    };
    TAILQ_INIT(&door->sessions);
    uv_timer_init(loop, &door->tick);
    if (!open_entrance(door, &settings->plain, false, error) ||
        !open_entrance(door, &settings->tls, true, error)) {
        finish_closing(door);
        return NULL;
    }
    miners_watch(coordinator, refresh_all, door);
    uv_timer_start(&door->tick, on_tick, 0, TICK_MILLISECONDS);
    return door;
}

void stratum_door_close(struct stratum_door *door, void (*closed)(void *context), void *context) {
    miners_watch(door->coordinator, NULL, NULL);
    door->closing = true;
    door->closed = closed;
    door->closed_context = context;
    for (size_t i = 0; i < door->entrance_count; i++)
        uv_poll_stop(&door->entrances[i].poll);
    uv_timer_start(&door->tick, on_tick, 0, TICK_MILLISECONDS);
}
