#include "tests/load/connection.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/file.h"
#include "common/memory.h"

enum { READ_SIZE = 2048 };

bool connection_open(struct connection *connection, const struct address *address,
                     struct error *error) {
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM}, *found;
    int status = getaddrinfo(address->host, address->port, &hints, &found);
    if (status != 0)
        return fail(error, "cannot look up %s: %s", address->host, gai_strerror(status));
    int descriptor = connection->socket = socket(found->ai_family, SOCK_STREAM, 0);
    struct timeval timeout = {ANSWER_SECONDS_MAX};
    bool connected =
        descriptor >= 0 &&
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0 &&
        setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0 &&
        connect(descriptor, found->ai_addr, found->ai_addrlen) == 0;
    if (!connected)
        error_set(error, "cannot connect to %s: %s", address_text(address).text, strerror(errno));
    freeaddrinfo(found);
    return connected;
}

void connection_close(struct connection *connection) {
    if (connection->socket > 0)
        close(connection->socket);
    free(connection->received);
}

bool connection_post(const struct connection *connection, const char *path, const char *token,
                     const char *body, struct error *error) {
    char head[TOKEN_MAX + 256];
    size_t body_size = strlen(body);
    int head_size = snprintf(head, sizeof head,
                             "POST %s HTTP/1.1\r\nHost: pool\r\nAuthorization: Bearer %s\r\n"
                             "Content-Type: application/json\r\nContent-Length: %zu\r\n\r\n",
                             path, token, body_size);
    struct iovec parts[] = {{head, (size_t)head_size}, {(char *)body, body_size}};
    return writev(connection->socket, parts, 2) == head_size + (ssize_t)body_size ||
           fail(error, "cannot send a request: %s", strerror(errno));
}

static bool parse_answer(struct connection *connection, struct answer *answer,
                         struct error *error) {
    static const char version[] = "HTTP/1.1 ", length_header[] = "\r\nContent-Length: ";
    char *head = connection->received, *blank_line = strstr(head, "\r\n\r\n");
    if (!blank_line)
        return true;
    const char *length = strstr(head, length_header), *body = blank_line + 4;
    if (strncmp(head, version, strlen(version)) != 0 || !length || length > blank_line)
        return fail(error, "the answer is not HTTP/1.1 with a length: %.200s", head);
    size_t wanted = strtoul(length + strlen(length_header), NULL, 10);
    size_t present = connection->size - (size_t)(body - head);
    if (present != wanted)
        return present < wanted || fail(error, "the answer is longer than it says");
    *blank_line = '\0';
    *answer = (struct answer){(int)strtol(head + strlen(version), NULL, 10), head, body, wanted};
    connection->size = 0;
    return true;
}

bool connection_read(struct connection *connection, struct answer *answer, struct error *error) {
    *answer = (struct answer){0};
    connection->received =
        reserve(connection->received, &connection->capacity, connection->size + READ_SIZE, 1);
    ssize_t size = recv(connection->socket, connection->received + connection->size,
                        connection->capacity - connection->size - 1, 0);
    if (size <= 0)
        return fail(error, "there is no answer: %s",
                    size ? strerror(errno) : "the connection was closed");
    connection->size += (size_t)size;
    connection->received[connection->size] = '\0';
    return parse_answer(connection, answer, error);
}
