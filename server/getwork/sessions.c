#include "server/getwork/sessions.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "common/memory.h"
#include "server/upstream/header.h"

static void forget_idle(struct getwork_sessions *sessions, double now) {
    for (struct getwork_session *session = TAILQ_FIRST(&sessions->all), *next;
         session && now - session->last_seen > GETWORK_IDLE_SECONDS; session = next) {
        next = TAILQ_NEXT(session, link);
        TAILQ_REMOVE(&sessions->all, session, link);
        sessions->count--;
        session->worker->getwork = NULL;
        free(session->leases);
        free(session);
    }
}

void getwork_sessions_init(struct getwork_sessions *sessions) {
    *sessions = (struct getwork_sessions){0};
    TAILQ_INIT(&sessions->all);
}

void getwork_sessions_destroy(struct getwork_sessions *sessions) {
    forget_idle(sessions, INFINITY);
}

struct getwork_session *getwork_sessions_touch(struct getwork_sessions *sessions,
                                               struct worker *worker, double now) {
    forget_idle(sessions, now);
    if (worker->getwork) {
        TAILQ_REMOVE(&sessions->all, worker->getwork, link);
    } else if (sessions->count < GETWORK_SESSIONS_MAX) {
        worker->getwork = allocate(sizeof *worker->getwork);
        worker->getwork->worker = worker;
        sessions->count++;
    } else {
        return NULL;
    }
    worker->getwork->last_seen = now;
    TAILQ_INSERT_TAIL(&sessions->all, worker->getwork, link);
    return worker->getwork;
}

void getwork_remember(struct getwork_session *session, const struct signed_lease *lease) {
    size_t place = session->given++ % GETWORK_HEADERS_KEPT;
    session->leases = reserve(session->leases, &session->capacity, place + 1, sizeof *lease);
    session->leases[place] = *lease;
}

const struct signed_lease *getwork_recall(const struct getwork_session *session,
                                          const uint8_t *template_bytes) {
    for (size_t i = 0; i < MIN(session->given, GETWORK_HEADERS_KEPT); i++)
        if (memcmp(session->leases[i].terms.template_bytes, template_bytes, HEADER_SIZE) == 0)
            return &session->leases[i];
    return NULL;
}
