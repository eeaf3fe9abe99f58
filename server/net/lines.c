#include "server/net/lines.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"
#include "server/net/dialer.h"

enum {
    UNSENT_MAX = 1 << 20,
    READ_SIZE = 16 * 1024, // A whole TLS record, so that none waits inside GnuTLS unseen.
};

struct buffer {
    char *bytes;
    size_t size, capacity;
};

struct line_stream {
    uv_poll_t poll;
    int socket, events;
    gnutls_session_t tls;
    const struct line_handler *handler;
    void *context;
    struct buffer in, out;
    bool handshaking, closed;
    const char *failure;
};

static void append(struct buffer *buffer, const char *bytes, size_t size) {
    buffer->bytes = reserve(buffer->bytes, &buffer->capacity, buffer->size + size, 1);
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

static void consume(struct buffer *buffer, size_t size) {
    buffer->size -= size;
    memmove(buffer->bytes, buffer->bytes + size, buffer->size);
}

// Shutting the socket down wakes the loop, which then tells the handler.
static void break_off(struct line_stream *lines, const char *cause) {
    if (!lines->failure)
        lines->failure = cause;
    shutdown(lines->socket, SHUT_RDWR);
}

// Takes what a read, a write or a handshake returned, and gives how many bytes moved.
static size_t progress(struct line_stream *lines, ssize_t result) {
    bool of_socket = !lines->tls || result == GNUTLS_E_PUSH_ERROR || result == GNUTLS_E_PULL_ERROR;
    if (result >= 0)
        return (size_t)result;
    if (of_socket && errno != EAGAIN && errno != EINTR)
        break_off(lines, strerror(errno));
    else if (!of_socket && gnutls_error_is_fatal((int)result))
        break_off(lines, gnutls_strerror((int)result));
    return 0;
}

static void write_some(struct line_stream *lines) {
    struct buffer *out = &lines->out;
    while (out->size && !lines->handshaking && !lines->failure) {
        size_t sent =
            progress(lines, lines->tls ? gnutls_record_send(lines->tls, out->bytes, out->size)
                                       : send(lines->socket, out->bytes, out->size, 0));
        if (sent == 0)
            break;
        consume(out, sent);
    }
}

static void read_some(struct line_stream *lines) {
    char piece[READ_SIZE];
    ssize_t result = lines->tls ? gnutls_record_recv(lines->tls, piece, sizeof piece)
                                : recv(lines->socket, piece, sizeof piece, 0);
    if (result == 0 || (lines->tls && result == GNUTLS_E_PREMATURE_TERMINATION))
        break_off(lines, "the connection was closed");
    size_t size = progress(lines, result);
    for (const char *next = piece, *end = piece + size; next < end && !lines->closed;) {
        const char *newline = memchr(next, '\n', (size_t)(end - next));
        struct buffer *in = &lines->in;
        size_t length = (size_t)((newline ? newline + 1 : end) - next);
        append(in, next, length);
        next += length;
        if (in->size > LINE_SIZE_MAX) {
            break_off(lines, "a line is longer than 64 KiB");
            return;
        }
        if (newline) {
            length = in->size - 1;
            in->bytes[length] = '\0';
            in->size = 0;
            if (strspn(in->bytes, " \t\r") < length)
                lines->handler->line(lines->context, in->bytes, length);
        }
    }
}

static void on_poll(uv_poll_t *poll, int status, int events);

static void watch(struct line_stream *lines) {
    bool writing =
        lines->handshaking ? gnutls_record_get_direction(lines->tls) : lines->out.size > 0;
    int events = UV_READABLE | (writing ? UV_WRITABLE : 0);
    if (events != lines->events)
        uv_poll_start(&lines->poll, lines->events = events, on_poll);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    struct line_stream *lines = poll->data;
    if (status < 0)
        break_off(lines, socket_failure(lines->socket));
    if (lines->handshaking && !lines->failure) {
        int result = gnutls_handshake(lines->tls);
        lines->handshaking = result != 0;
        progress(lines, result);
    }
    write_some(lines);
    if (events & UV_READABLE && !lines->handshaking && !lines->failure)
        read_some(lines);
    if (lines->closed)
        return;
    if (lines->failure)
        lines->handler->ended(lines->context, lines->failure);
    else
        watch(lines);
}

struct line_stream *lines_open(uv_loop_t *loop, int socket, gnutls_session_t tls,
                               const struct line_handler *handler, void *context) {
    struct line_stream *lines = allocate(sizeof *lines);
    *lines = (struct line_stream){
        .poll.data = lines,
        .socket = socket,
        .events = UV_READABLE | UV_WRITABLE,
        .tls = tls,
        .handler = handler,
        .context = context,
        .handshaking = tls,
    };
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    if (tls)
        gnutls_transport_set_int(tls, socket);
    uv_poll_init(loop, &lines->poll, socket);
    uv_poll_start(&lines->poll, lines->events, on_poll);
    return lines;
}

void lines_send(struct line_stream *lines, cJSON *json) {
    char *text = json_print(json);
    append(&lines->out, text, strlen(text));
    append(&lines->out, "\n", 1);
    free(text);
    cJSON_Delete(json);
    if (lines->events & UV_WRITABLE && lines->out.size > UNSENT_MAX)
        break_off(lines, "it does not read what it is sent");
    if (lines->events & UV_WRITABLE || lines->handshaking)
        return;
    write_some(lines);
    watch(lines);
}

static void free_lines(uv_handle_t *poll) {
    struct line_stream *lines = poll->data;
    free(lines->in.bytes);
    free(lines->out.bytes);
    free(lines);
}

void lines_close(struct line_stream *lines) {
    write_some(lines);
    if (lines->tls && !lines->handshaking && !lines->failure)
        gnutls_bye(lines->tls, GNUTLS_SHUT_WR);
    if (lines->tls)
        gnutls_deinit(lines->tls);
    lines->closed = true;
    uv_close((uv_handle_t *)&lines->poll, free_lines);
    close(lines->socket);
}
