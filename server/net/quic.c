#include "server/net/quic.h"

#include <errno.h>
#include <inttypes.h>
#include <ngtcp2/ngtcp2_crypto.h>
#include <ngtcp2/ngtcp2_crypto_gnutls.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/random.h"
#include "common/text.h"
#include "server/net/dialer.h"

enum { WINDOW = 64 * 1024, PACKET_MAX = 1500, ID_SIZE = 16, READS_AT_ONCE = 64 };

#define PRIORITIES                                                                                 \
    "NORMAL:-VERS-ALL:+VERS-TLS1.3:-CIPHER-ALL:+AES-128-GCM:+AES-256-GCM:+CHACHA20-POLY1305:"      \
    "-GROUP-ALL:+GROUP-X25519:+GROUP-SECP256R1:%DISABLE_TLS13_COMPAT_MODE"

// ngtcp2 copies nothing, so a message stays where it is until it has been acknowledged.
struct message {
    STAILQ_ENTRY(message) link;
    size_t size, sent;
    uint64_t end; // In the stream.
    uint8_t bytes[];
};

struct quic {
    struct quic_options options;
    uv_poll_t poll;
    uv_timer_t timer;
    int socket;
    ngtcp2_conn *connection;
    ngtcp2_path_storage path;
    gnutls_certificate_credentials_t credentials;
    gnutls_session_t tls;
    ngtcp2_crypto_conn_ref reference;

    int64_t stream; // -1 until it is open.
    STAILQ_HEAD(, message) messages;
    uint64_t queued;
    // What arrives is handed on only once ngtcp2 has returned, as it may not be re-entered.
    uint8_t inbox[WINDOW];
    size_t inbox_size;

    bool over, closed;
    struct quic_ending ending;
};

static void end(struct quic *quic, unsigned kind, const char *cause) {
    if (quic->over)
        return;
    quic->over = true;
    quic->ending.kind = kind;
    error_set(&quic->ending.cause, "%s", cause);
}

static void end_by_server(struct quic *quic) {
    ngtcp2_connection_close_error close;
    ngtcp2_conn_get_connection_close_error(quic->connection, &close);
    struct error reason;
    error_set(&reason, "%.*s", (int)close.reasonlen, close.reason ? (char *)close.reason : "");
    if (close.type == NGTCP2_CONNECTION_CLOSE_ERROR_CODE_TYPE_APPLICATION)
        end(quic, QUIC_CLOSED, reason.message);
    if (close.error_code == (NGTCP2_CRYPTO_ERROR | GNUTLS_A_NO_APPLICATION_PROTOCOL))
        end(quic, QUIC_WRONG_PROTOCOL, reason.message);
    error_set(&reason, "it ended the connection with QUIC code 0x%" PRIx64 " %s", close.error_code,
              reason.message);
    end(quic, QUIC_LOST, text_trim(reason.message));
}

static bool check(struct quic *quic, ngtcp2_ssize result) {
    if (result == NGTCP2_ERR_DRAINING)
        end_by_server(quic);
    else if (result == NGTCP2_ERR_IDLE_CLOSE || result == NGTCP2_ERR_HANDSHAKE_TIMEOUT)
        end(quic, QUIC_LOST, "it does not answer");
    else if (result < 0)
        end(quic, QUIC_LOST, ngtcp2_strerror((int)result));
    return result >= 0;
}

static int check_pin(gnutls_session_t session) {
    struct quic *quic = CONTAINER_OF(gnutls_session_get_ptr(session), struct quic, reference);
    struct error error;
    if (tls_check_peer(session, &quic->options.pin, NULL, &error))
        return 0;
    end(quic, QUIC_WRONG_PIN, error.message);
    return GNUTLS_E_CERTIFICATE_ERROR;
}

static ngtcp2_conn *find_connection(ngtcp2_crypto_conn_ref *reference) {
    return CONTAINER_OF(reference, struct quic, reference)->connection;
}

static void make_random(uint8_t *bytes, size_t size, const ngtcp2_rand_ctx *context) {
    random_fill(bytes, size);
}

static int make_id(ngtcp2_conn *connection, ngtcp2_cid *id, uint8_t *token, size_t size,
                   void *user) {
    random_fill(id->data, id->datalen = size);
    random_fill(token, NGTCP2_STATELESS_RESET_TOKENLEN);
    return 0;
}

static int on_data(ngtcp2_conn *connection, uint32_t flags, int64_t stream, uint64_t offset,
                   const uint8_t *bytes, size_t size, void *user, void *stream_user) {
    struct quic *quic = user;
    if (size > WINDOW - quic->inbox_size)
        return NGTCP2_ERR_CALLBACK_FAILURE;
    if (size)
        memcpy(&quic->inbox[quic->inbox_size], bytes, size);
    quic->inbox_size += size;
    if (flags & NGTCP2_STREAM_DATA_FLAG_FIN)
        end(quic, QUIC_LOST, "it ended the stream");
    return 0;
}

static int on_reset(ngtcp2_conn *connection, int64_t stream, uint64_t size, uint64_t code,
                    void *user, void *stream_user) {
    end(user, QUIC_LOST, "it reset the stream");
    return 0;
}

static int on_acknowledged(ngtcp2_conn *connection, int64_t stream, uint64_t offset, uint64_t size,
                           void *user, void *stream_user) {
    struct quic *quic = user;
    for (struct message *first;
         (first = STAILQ_FIRST(&quic->messages)) && first->end <= offset + size;) {
        STAILQ_REMOVE_HEAD(&quic->messages, link);
        free(first);
    }
    return 0;
}

// Sends one packet, with as much of the message as it can. Returns whether there was one to send.
static bool send_packet(struct quic *quic, struct message *message) {
    uint8_t packet[PACKET_MAX];
    ngtcp2_ssize taken = 0;
    ngtcp2_ssize size = ngtcp2_conn_write_stream(
        quic->connection, NULL, NULL, packet, sizeof packet, &taken, 0, message ? quic->stream : -1,
        message ? &message->bytes[message->sent] : NULL,
        message ? message->size - message->sent : 0, uv_hrtime());
    if (size == NGTCP2_ERR_STREAM_DATA_BLOCKED || !check(quic, size) || size == 0)
        return false;
    if (message && taken > 0)
        message->sent += (size_t)taken;
    // QUIC makes good a packet that the socket had no room for, like any other that is lost.
    if (send(quic->socket, packet, (size_t)size, 0) < 0 && errno != EAGAIN && errno != ENOBUFS)
        end(quic, QUIC_LOST, strerror(errno));
    return !quic->over;
}

static void on_timer(uv_timer_t *timer);

static void flush(struct quic *quic) {
    // Acknowledgements and the like go first, so that they take no room in a message's packet.
    while (!quic->over && send_packet(quic, NULL))
        ;
    struct message *message;
    STAILQ_FOREACH (message, &quic->messages, link) {
        while (!quic->over && message->sent < message->size && send_packet(quic, message))
            ;
        if (message->sent < message->size)
            break;
    }
    uint64_t now = uv_hrtime();
    ngtcp2_conn_update_pkt_tx_time(quic->connection, now);
    uint64_t due = quic->over ? now : ngtcp2_conn_get_expiry(quic->connection);
    uv_timer_start(&quic->timer, on_timer, due > now ? (due - now) / NGTCP2_MILLISECONDS + 1 : 1,
                   0);
}

static void open_stream(struct quic *quic) {
    if (gnutls_alpn_get_selected_protocol(quic->tls, &(gnutls_datum_t){0}) != 0)
        end(quic, QUIC_WRONG_PROTOCOL, "");
    else if (check(quic, ngtcp2_conn_open_bidi_stream(quic->connection, &quic->stream, NULL)))
        quic->options.handler->opened(quic->options.context);
}

static void carry_on(struct quic *quic) {
    const struct quic_options *options = &quic->options;
    if (quic->stream < 0 && !quic->over && ngtcp2_conn_get_handshake_completed(quic->connection))
        open_stream(quic);
    size_t size = quic->inbox_size;
    quic->inbox_size = 0;
    if (size) {
        ngtcp2_conn_extend_max_stream_offset(quic->connection, quic->stream, size);
        ngtcp2_conn_extend_max_offset(quic->connection, size);
        options->handler->received(options->context, quic->inbox, size);
    }
    if (quic->closed)
        return;
    if (quic->over)
        options->handler->ended(options->context, &quic->ending);
    else
        flush(quic);
}

static void on_timer(uv_timer_t *timer) {
    struct quic *quic = timer->data;
    if (!quic->over)
        check(quic, ngtcp2_conn_handle_expiry(quic->connection, uv_hrtime()));
    carry_on(quic);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    struct quic *quic = poll->data;
    // An ICMP error, such as "port unreachable", shows as a failure of the socket.
    if (status < 0)
        end(quic, QUIC_LOST, socket_failure(quic->socket));
    for (int i = 0; i < READS_AT_ONCE && !quic->over; i++) {
        uint8_t packet[UINT16_MAX];
        ssize_t size = recv(quic->socket, packet, sizeof packet, 0);
        if (size < 0 && errno != EAGAIN)
            end(quic, QUIC_LOST, strerror(errno));
        if (size <= 0)
            break;
        check(quic, ngtcp2_conn_read_pkt(quic->connection, &quic->path.path, NULL, packet,
                                         (size_t)size, uv_hrtime()));
    }
    carry_on(quic);
}

static void start_tls(struct quic *quic) {
    const char *protocol = quic->options.protocol;
    quic->credentials = tls_client_credentials(NULL, NULL);
    quic->tls =
        tls_session(GNUTLS_CLIENT | GNUTLS_NO_END_OF_EARLY_DATA, quic->credentials, PRIORITIES);
    quic->reference.get_conn = find_connection;
    gnutls_session_set_ptr(quic->tls, &quic->reference);
    gnutls_session_set_verify_function(quic->tls, check_pin);
    gnutls_datum_t name = {(uint8_t *)protocol, (unsigned)strlen(protocol)};
    require(ngtcp2_crypto_gnutls_configure_client_session(quic->tls) == 0 &&
                gnutls_alpn_set_protocols(quic->tls, &name, 1, 0) == 0 &&
                gnutls_server_name_set(quic->tls, GNUTLS_NAME_DNS, "localhost",
                                       strlen("localhost")) == 0,
            "GnuTLS cannot start a QUIC session");
    ngtcp2_conn_set_tls_native_handle(quic->connection, quic->tls);
}

static const ngtcp2_callbacks callbacks = {
    .client_initial = ngtcp2_crypto_client_initial_cb,
    .recv_crypto_data = ngtcp2_crypto_recv_crypto_data_cb,
    .encrypt = ngtcp2_crypto_encrypt_cb,
    .decrypt = ngtcp2_crypto_decrypt_cb,
    .hp_mask = ngtcp2_crypto_hp_mask_cb,
    .recv_retry = ngtcp2_crypto_recv_retry_cb,
    .update_key = ngtcp2_crypto_update_key_cb,
    .delete_crypto_aead_ctx = ngtcp2_crypto_delete_crypto_aead_ctx_cb,
    .delete_crypto_cipher_ctx = ngtcp2_crypto_delete_crypto_cipher_ctx_cb,
    .get_path_challenge_data = ngtcp2_crypto_get_path_challenge_data_cb,
    .version_negotiation = ngtcp2_crypto_version_negotiation_cb,
    .rand = make_random,
    .get_new_connection_id = make_id,
    .recv_stream_data = on_data,
    .stream_reset = on_reset,
    .acked_stream_data_offset = on_acknowledged,
};

static void start_connection(struct quic *quic) {
    ngtcp2_path *path = &quic->path.path;
    ngtcp2_path_storage_zero(&quic->path);
    path->local.addrlen = path->remote.addrlen = sizeof quic->path.local_addrbuf;
    getsockname(quic->socket, path->local.addr, &path->local.addrlen);
    getpeername(quic->socket, path->remote.addr, &path->remote.addrlen);

    // The idle timer starts again at the first ping after a silence, so the two add up.
    ngtcp2_duration silence = (ngtcp2_duration)(quic->options.silent_seconds * NGTCP2_SECONDS);
    ngtcp2_duration ping = silence / 4, idle = silence * 2 / 3;
    ngtcp2_settings settings;
    ngtcp2_settings_default(&settings);
    settings.initial_ts = uv_hrtime();
    settings.handshake_timeout = silence;
    settings.no_pmtud = 1; // No message needs more than the smallest packet.
    ngtcp2_transport_params parameters;
    ngtcp2_transport_params_default(&parameters);
    parameters.initial_max_data = parameters.initial_max_stream_data_bidi_local = WINDOW;
    parameters.max_idle_timeout = idle;

    ngtcp2_cid ids[2] = {{.datalen = ID_SIZE}, {.datalen = ID_SIZE}};
    random_fill(ids[0].data, ID_SIZE);
    random_fill(ids[1].data, ID_SIZE);
    require(ngtcp2_conn_client_new(&quic->connection, &ids[0], &ids[1], path, NGTCP2_PROTO_VER_V1,
                                   &callbacks, &settings, &parameters, NULL, quic) == 0,
            "out of memory");
    ngtcp2_conn_set_keep_alive_timeout(quic->connection, ping);
}

struct quic *quic_open(uv_loop_t *loop, int socket, const struct quic_options *options) {
    struct quic *quic = allocate(sizeof *quic);
    quic->options = *options;
    quic->socket = socket;
    quic->stream = -1;
    STAILQ_INIT(&quic->messages);
    start_connection(quic);
    start_tls(quic);
    quic->poll.data = quic->timer.data = quic;
    uv_timer_init(loop, &quic->timer);
    uv_poll_init(loop, &quic->poll, socket);
    uv_poll_start(&quic->poll, UV_READABLE, on_poll);
    flush(quic);
    return quic;
}

void quic_send(struct quic *quic, const void *bytes, size_t size) {
    struct message *message = allocate(sizeof *message + size);
    *message = (struct message){.size = size, .end = quic->queued += size};
    memcpy(message->bytes, bytes, size);
    STAILQ_INSERT_TAIL(&quic->messages, message, link);
    flush(quic);
}

static void free_quic(uv_handle_t *timer) {
    struct quic *quic = timer->data;
    ngtcp2_conn_del(quic->connection);
    gnutls_deinit(quic->tls);
    gnutls_certificate_free_credentials(quic->credentials);
    for (struct message *message = STAILQ_FIRST(&quic->messages), *next; message; message = next) {
        next = STAILQ_NEXT(message, link);
        free(message);
    }
    free(quic);
}

static void close_timer(uv_handle_t *poll) {
    struct quic *quic = poll->data;
    uv_close((uv_handle_t *)&quic->timer, free_quic);
}

void quic_close(struct quic *quic) {
    uint8_t packet[PACKET_MAX];
    ngtcp2_connection_close_error no_error;
    ngtcp2_connection_close_error_default(&no_error);
    ngtcp2_ssize size = ngtcp2_conn_write_connection_close(quic->connection, NULL, NULL, packet,
                                                           sizeof packet, &no_error, uv_hrtime());
    if (size > 0)
        send(quic->socket, packet, (size_t)size, 0);
    quic->closed = true;
    uv_timer_stop(&quic->timer);
    uv_close((uv_handle_t *)&quic->poll, close_timer);
    close(quic->socket);
}
