#include "server/upstream/quantus/link.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/file.h"
#include "common/memory.h"

#define PROTOCOL "quantus-miner/2"

enum { LENGTH_SIZE = 4 };

// A message is an object with one key, its name.
static cJSON *begin_message(const char *name, cJSON **body) {
    cJSON *message = cJSON_CreateObject();
    *body = cJSON_AddObjectToObject(message, name);
    return message;
}

static char *finish_message(cJSON *message) {
    char *text = json_print(message);
    cJSON_Delete(message);
    return text;
}

// Takes the text. Its length goes in the same packet, as a node can lose a frame that it has half
// read.
static void send_frame(struct node_link *link, char *text) {
    struct {
        uint32_t length;
        char text[FRAME_MAX];
    } frame;
    size_t length = strnlen(text, FRAME_MAX);
    frame.length = htonl((uint32_t)length);
    memcpy(frame.text, text, length);
    quic_send(link->quic, &frame, LENGTH_SIZE + length);
    free(text);
}

void link_send_solution(struct node_link *link, const char *job_id, const uint8_t nonce[64]) {
    cJSON *body, *message = begin_message("JobResult", &body);
    cJSON_AddStringToObject(body, "status", "completed");
    cJSON_AddStringToObject(body, "job_id", job_id);
    json_put_hex(body, "work", nonce, 64);
    cJSON_AddNumberToObject(body, "hash_count", 0);
    cJSON_AddNumberToObject(body, "elapsed_time", 0);
    send_frame(link, finish_message(message));
}

void link_hang_up(struct node_link *link) {
    if (!link->quic)
        return;
    quic_close(link->quic);
    dialer_hung_up(&link->dialer);
    free(link->ready);
    link->quic = NULL;
    link->ready = NULL;
    link->opened = 0;
    link->frame_size = 0;
}

static void lose(struct node_link *link, enum upstream_state state, const char *cause) {
    struct error error;
    error_set(&error, "%s: %s", address_text(link->dialer.address).text, cause);
    link_hang_up(link);
    link->lost(link->context, state, error.message);
}

static void on_opened(void *context) {
    struct node_link *link = context;
    link->opened = clock_steady();
    send_frame(link, link->ready);
    link->ready = NULL;
}

static bool hear_job(struct node_link *link, const cJSON *body, struct error *error) {
    struct json_reader reader = {body, error, false};
    struct node_job job;
    json_text(&reader, "job_id", job.id, sizeof job.id);
    json_hex(&reader, "mining_hash", job.template_bytes, sizeof job.template_bytes);
    job.difficulty = json_difficulty(&reader, link->upstream->job.algo);
    if (!reader.failed)
        link->job(link->context, &job);
    return !reader.failed;
}

// A message of another name may be one that a later node adds, and is passed over.
static bool hear_frame(struct node_link *link, char *text, size_t size, struct error *error) {
    text[size] = '\0';
    cJSON *message = json_parse(text, size, error);
    const cJSON *job = cJSON_GetObjectItemCaseSensitive(message, "NewJob");
    bool understood = message && (!job || hear_job(link, job, error));
    cJSON_Delete(message);
    return understood;
}

// The size of the whole frame, as far as that is known.
static size_t frame_end(const struct node_link *link) {
    uint32_t length;
    memcpy(&length, link->frame, sizeof length);
    return LENGTH_SIZE + (link->frame_size < LENGTH_SIZE ? 0 : (size_t)ntohl(length));
}

static bool hear_bytes(struct node_link *link, const uint8_t *bytes, size_t size,
                       struct error *error) {
    while (size > 0 && link->quic) {
        size_t taken = MIN(size, frame_end(link) - link->frame_size);
        memcpy(&link->frame[link->frame_size], bytes, taken);
        link->frame_size += taken;
        bytes += taken;
        size -= taken;
        size_t length = frame_end(link) - LENGTH_SIZE;
        if (length > FRAME_MAX)
            return fail(error, "it is %zu bytes long, and the limit is %d", length, FRAME_MAX);
        if (link->frame_size < frame_end(link))
            continue;
        link->frame_size = 0;
        if (!hear_frame(link, (char *)&link->frame[LENGTH_SIZE], length, error))
            return false;
    }
    return true;
}

// After a bad frame the stream is out of step, and only a new one will do.
static void on_received(void *context, const uint8_t *bytes, size_t size) {
    struct error error;
    if (hear_bytes(context, bytes, size, &error))
        return;
    error_set(&error, "the node sent a broken frame: %s", error.message);
    lose(context, UPSTREAM_UNREACHABLE, error.message);
}

static void on_ended(void *context, const struct quic_ending *ending) {
    struct node_link *link = context;
    const char *cause = ending->cause.message;
    struct error error;
    if (ending->kind == QUIC_WRONG_PROTOCOL) {
        lose(link, UPSTREAM_REFUSED,
             "the node speaks another version of the protocol: Adit speaks " PROTOCOL
             ", as nodes do from 0.10.0 on");
    } else if (ending->kind == QUIC_CLOSED && strcmp(cause, "auth failed") == 0) {
        error_set(&error, "the node refused the token in %s", link->upstream->settings->token_file);
        lose(link, UPSTREAM_REFUSED, error.message);
    } else if (ending->kind == QUIC_CLOSED) {
        error_set(&error, "the node closed the connection%s%s", *cause ? ": " : "", cause);
        lose(link, UPSTREAM_UNREACHABLE, error.message);
    } else {
        lose(link, ending->kind == QUIC_WRONG_PIN ? UPSTREAM_REFUSED : UPSTREAM_UNREACHABLE, cause);
    }
}

static bool read_pin(const struct upstream_settings *settings, struct pin *pin,
                     struct error *error) {
    char text[TOKEN_MAX];
    *pin = settings->pin;
    return pin->given || (file_read_text(settings->pin_file, text, sizeof text, error) &&
                          (pin_parse(text_trim(text), pin, error) ||
                           fail(error, "the pin in %s %s", settings->pin_file, error->message)));
}

static char *read_ready(const char *token_file, struct error *error) {
    char text[FRAME_MAX];
    if (!file_read_text(token_file, text, sizeof text, error))
        return NULL;
    const char *token = text_trim(text);
    cJSON *body, *message = begin_message("Ready", &body);
    cJSON_AddStringToObject(body, "token", token);
    char *ready = finish_message(message);
    if (*token && strlen(ready) <= FRAME_MAX)
        return ready;
    error_set(error, "the token in %s is %s", token_file, *token ? "too long" : "empty");
    free(ready);
    return NULL;
}

bool link_check_files(const struct upstream_settings *settings, struct error *error) {
    char *ready = read_pin(settings, &(struct pin){0}, error)
                      ? read_ready(settings->token_file, error)
                      : NULL;
    bool read = ready;
    free(ready);
    return read;
}

// The files are read at each attempt: a node makes them at its first start, and may make them anew.
static void on_connected(void *context, int socket) {
    static const struct quic_handler handler = {on_opened, on_received, on_ended};
    struct node_link *link = context;
    const struct upstream_settings *settings = link->upstream->settings;
    struct quic_options options = {PROTOCOL, {0}, settings->failover_seconds, &handler, link};
    struct error error;
    if (read_pin(settings, &options.pin, &error) &&
        (link->ready = read_ready(settings->token_file, &error))) {
        link->quic = quic_open(link->dialer.loop, socket, &options);
        return;
    }
    close(socket);
    dialer_hung_up(&link->dialer);
    link->lost(link->context, UPSTREAM_REFUSED, error.message);
}

static void on_failed(void *context, const char *cause) {
    struct node_link *link = context;
    link->lost(link->context, UPSTREAM_UNREACHABLE, cause);
}

void link_start(struct node_link *link) {
    const struct upstream_settings *settings = link->upstream->settings;
    link->dialer = (struct dialer){
        .loop = link->upstream->host->loop,
        .address = &settings->address,
        // A node listens on IPv4 alone, so "localhost" must not mean ::1.
        .family = strchr(settings->address.host, ':') ? AF_INET6 : AF_INET,
        .type = SOCK_DGRAM,
        .longest_wait = settings->failover_seconds,
        .context = link,
        .connected = on_connected,
        .failed = on_failed,
    };
}

void link_tick(struct node_link *link, double now) {
    dialer_tick(&link->dialer, now);
}

void link_stop(struct node_link *link) {
    link_hang_up(link);
    dialer_stop(&link->dialer);
}
