#include "server/net/listen_socket.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

enum { SPARE_DESCRIPTORS = 64 }; // For SQLite and the upstreams.

static void describe(struct listen_socket *listening) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    struct address *name = &listening->bound;
    *name = (struct address){0};
    if (getsockname(listening->socket, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, name->host, sizeof name->host, name->port,
                    sizeof name->port, NI_NUMERICHOST | NI_NUMERICSERV);
    listening->loopback = strncmp(name->host, "127.", 4) == 0 || strcmp(name->host, "::1") == 0;
}

bool listen_socket_open(struct listen_socket *listening, const struct address *address,
                        struct error *error) {
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(address->host, address->port, &hints, &found);
    if (code != 0)
        return fail(error, "cannot listen on %s: %s", address->host, gai_strerror(code));

    // SO_REUSEADDR lets a restart have its port back at once, and lets no second server share it.
    int descriptor = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool bound = descriptor >= 0 &&
                 setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
                 bind(descriptor, found->ai_addr, found->ai_addrlen) == 0 &&
                 listen(descriptor, SOMAXCONN) == 0;
    if (bound) {
        listening->socket = descriptor;
        describe(listening);
    } else {
        error_set(error, "cannot listen on %s:%s: %s", address->host, address->port,
                  strerror(errno));
        close(descriptor);
    }
    freeaddrinfo(found);
    return bound;
}

unsigned connection_limit(void) {
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return (unsigned)(limit.rlim_max - MIN(limit.rlim_max / 2, SPARE_DESCRIPTORS));
}
