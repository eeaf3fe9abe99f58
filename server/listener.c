#include "server/listener.h"

#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/memory.h"
#include "common/text.h"

bool setting_address(const struct setting *setting, const char *text, void *field,
                     struct error *error) {
    struct address *address = field;
    const char *colon = strrchr(text, ':');
    int length = colon ? (int)(colon - text) : 0;
    bool bracketed = length > 2 && text[0] == '[' && text[length - 1] == ']';
    uint64_t port;
    if (length == 0 || (size_t)length >= sizeof address->host ||
        (!bracketed && strchr(text, ':') != colon) ||
        !decimal_parse(colon + 1, 0, 65535, &port, error))
        return fail(error, "must be HOST:PORT, such as 127.0.0.1:8390 or [::]:8390");
    snprintf(address->host, sizeof address->host, "%.*s", length - 2 * bracketed, text + bracketed);
    snprintf(address->port, sizeof address->port, "%u", (unsigned)(uint16_t)port);
    return true;
}

static void describe(struct listener *listener) {
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    char host[64] = "", port[8] = "";
    if (getsockname(listener->socket, (struct sockaddr *)&bound, &size) == 0)
        getnameinfo((struct sockaddr *)&bound, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    listener->loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
    snprintf(listener->name, sizeof listener->name, strchr(host, ':') ? "[%s]:%s" : "%s:%s", host,
             port);
}

bool listener_open(struct listener *listener, const struct address *address, struct error *error) {
    struct addrinfo *found, hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int code = getaddrinfo(address->host, address->port, &hints, &found);
    if (code != 0)
        return fail(error, "cannot listen on %s: %s", address->host, gai_strerror(code));

    // SO_REUSEADDR lets a restart have its port back at once, and lets no second server share it.
    int door = socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    bool listening =
        door >= 0 && setsockopt(door, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(door, found->ai_addr, found->ai_addrlen) == 0 && listen(door, SOMAXCONN) == 0;
    if (listening) {
        listener->socket = door;
        describe(listener);
    } else {
        error_set(error, "cannot listen on %s:%s: %s", address->host, address->port,
                  strerror(errno));
        close(door);
    }
    freeaddrinfo(found);
    return listening;
}
