#include "server/net/dialer.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"

#define FIRST_WAIT 0.25

// A name look-up cannot always be cancelled, so it may outlive its dialer.
struct lookup {
    uv_getaddrinfo_t request;
    struct dialer *dialer;
};

static void give_up(struct dialer *dialer, const char *what, const char *cause) {
    struct error error;
    error_set(&error, "cannot %s %s: %s", what, dialer->address->host, cause);
    dialer_hung_up(dialer);
    dialer->failed(dialer->context, error.message);
}

static void dial(struct dialer *dialer, const struct addrinfo *found) {
    unsigned count = 1;
    for (const struct addrinfo *next = found->ai_next; next; next = next->ai_next)
        count++;
    for (unsigned skip = dialer->attempts++ % count; skip > 0 && found->ai_next; skip--)
        found = found->ai_next;
    int descriptor = socket(found->ai_family, dialer->type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor >= 0 &&
        (connect(descriptor, found->ai_addr, found->ai_addrlen) == 0 || errno == EINPROGRESS)) {
        dialer->connected(dialer->context, descriptor);
        return;
    }
    give_up(dialer, "connect to", strerror(errno));
    if (descriptor >= 0)
        close(descriptor);
}

static void on_found(uv_getaddrinfo_t *request, int status, struct addrinfo *found) {
    struct lookup *lookup = CONTAINER_OF(request, struct lookup, request);
    struct dialer *dialer = lookup->dialer;
    if (dialer) {
        dialer->lookup = NULL;
        if (status == 0)
            dial(dialer, found);
        else
            give_up(dialer, "look up", uv_strerror(status));
    }
    uv_freeaddrinfo(found);
    free(lookup);
}

void dialer_tick(struct dialer *dialer, double now) {
    if (dialer->busy || now < dialer->not_before)
        return;
    dialer->busy = true;
    dialer->began = now;
    struct lookup *lookup = dialer->lookup = allocate(sizeof *lookup);
    lookup->dialer = dialer;
    struct addrinfo hints = {
        .ai_family = dialer->family, .ai_socktype = dialer->type, .ai_flags = AI_NUMERICSERV};
    int status = uv_getaddrinfo(dialer->loop, &lookup->request, on_found, dialer->address->host,
                                dialer->address->port, &hints);
    if (status != 0)
        on_found(&lookup->request, status, NULL);
}

// Waits count from the start of an attempt. Only a connection that lasted resets the back-off, so a
// peer that accepts and then fails is not hammered.
void dialer_hung_up(struct dialer *dialer) {
    bool lasted = clock_steady() - dialer->began > dialer->longest_wait;
    dialer->wait = lasted ? 0 : fmin(fmax(2 * dialer->wait, FIRST_WAIT), dialer->longest_wait);
    dialer->not_before = dialer->began + dialer->wait;
    dialer->busy = false;
}

void dialer_stop(struct dialer *dialer) {
    if (!dialer->lookup)
        return;
    dialer->lookup->dialer = NULL;
    uv_cancel((uv_req_t *)&dialer->lookup->request);
}

const char *socket_failure(int socket) {
    int cause = 0;
    getsockopt(socket, SOL_SOCKET, SO_ERROR, &cause, &(socklen_t){sizeof cause});
    return strerror(cause ? cause : ECONNRESET);
}
