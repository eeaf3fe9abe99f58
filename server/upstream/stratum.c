// A public pool as an upstream, in the login/job/submit dialect of Stratum. The whole farm is one
// of its miners: every lease begins with its extranonce, and the shares that meet its target are
// sent on. The public pool finds the blocks, so none is ours.
#include <arpa/inet.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/program.h"
#include "kernels/table.h"
#include "server/net/dialer.h"
#include "server/net/lines.h"
#include "server/upstream/upstream.h"

enum { LOGIN_ID = 1, PING_ID, FIRST_SHARE_ID, JOBS_KEPT = 4, NONCES_KEPT = 1024, ID_MAX = 129 };

struct pool_session {
    struct line_stream *lines;
    double opened, heard;
    double asked; // When the first request since `heard` was sent, or 0.
    bool logged_in, takes_pings;
    char id[ID_MAX];
    struct error certificate_error;

    // The latest first. Pools credit a share on a job that has just been replaced, or count it
    // stale.
    struct {
        char id[ID_MAX];
        uint8_t template_bytes[TEMPLATE_MAX];
        struct difficulty difficulty;
    } jobs[JOBS_KEPT];
};

struct public_pool {
    struct upstream upstream;
    struct dialer dialer;
    gnutls_certificate_credentials_t credentials;
    struct pool_session session;
    uint64_t shares_sent;
    double last_verdict;
    uint8_t sent[NONCES_KEPT][NONCE_MAX]; // A worker's retry must not look like cheating.
};

static struct public_pool *pool_of(struct upstream *upstream) {
    return CONTAINER_OF(upstream, struct public_pool, upstream);
}

static void hang_up(struct public_pool *pool) {
    if (pool->session.lines)
        lines_close(pool->session.lines);
    pool->session = (struct pool_session){0};
    dialer_hung_up(&pool->dialer);
}

static void lose(struct public_pool *pool, enum upstream_state state, const char *cause) {
    struct error error;
    error_set(&error, "%s: %s", address_text(pool->dialer.address).text, cause);
    hang_up(pool);
    upstream_set_state(&pool->upstream, state, error.message);
}

// Takes the parameters.
static void request(struct public_pool *pool, uint64_t id, const char *method, cJSON *parameters) {
    cJSON *message = cJSON_CreateObject();
    cJSON_AddNumberToObject(message, "id", (double)id);
    cJSON_AddStringToObject(message, "jsonrpc", "2.0");
    cJSON_AddStringToObject(message, "method", method);
    if (pool->session.logged_in)
        cJSON_AddStringToObject(parameters, "id", pool->session.id);
    cJSON_AddItemToObject(message, "params", parameters);
    lines_send(pool->session.lines, message);
    if (pool->session.asked == 0)
        pool->session.asked = clock_steady();
}

static void review(struct public_pool *pool, double now) {
    struct error cause = {"it is connected, and has sent no job"};
    bool ready = *pool->session.jobs[0].id && !upstream_job_is_old(&pool->upstream, now, &cause);
    upstream_set_state(&pool->upstream, ready ? UPSTREAM_READY : UPSTREAM_MUTE,
                       ready ? "" : cause.message);
}

static bool on_job(struct public_pool *pool, const cJSON *json, struct error *error) {
    struct pool_session *session = &pool->session;
    struct job *job = &pool->upstream.job;
    struct json_reader reader = {json, error, false};
    memmove(&session->jobs[1], &session->jobs[0], (JOBS_KEPT - 1) * sizeof *session->jobs);
    json_text(&reader, "job_id", session->jobs[0].id, ID_MAX);
    json_hex(&reader, "mining_hash", session->jobs[0].template_bytes, job->algo->template_size);
    session->jobs[0].difficulty = json_difficulty(&reader, job->algo);
    size_t size = strlen(json_string(&reader, "extranonce")) / 2;
    if (size > JOB_PREFIX_MAX)
        json_refuse(&reader, "extranonce", "is longer than 16 bytes");
    else
        json_hex(&reader, "extranonce", job->prefix, job->prefix_size = size);
    if (reader.failed)
        return fail(error, "the pool sent a broken job: %s", error->message);
    upstream_take_job(&pool->upstream, session->jobs[0].template_bytes,
                      &session->jobs[0].difficulty);
    review(pool, clock_steady());
    return true;
}

static const cJSON *field(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static bool is_text(const cJSON *item, const char *text) {
    return cJSON_IsString(item) && strcmp(item->valuestring, text) == 0;
}

// The pool's words for a refusal, or NULL if the reply is none.
static const char *refusal_in(const cJSON *reply) {
    const cJSON *error = field(reply, "error"), *result = field(reply, "result");
    const cJSON *status = field(result, "status");
    if (error && !cJSON_IsNull(error)) {
        const char *words =
            cJSON_GetStringValue(cJSON_IsObject(error) ? field(error, "message") : error);
        return words ? words : "no cause was given";
    }
    if (cJSON_IsTrue(result) || (cJSON_IsObject(result) && (!status || is_text(status, "OK"))))
        return NULL;
    return cJSON_IsString(status) ? status->valuestring : "no cause was given";
}

static bool on_login(struct public_pool *pool, const cJSON *reply, struct error *error) {
    struct pool_session *session = &pool->session;
    const cJSON *result = field(reply, "result"), *extension;
    const char *refusal = refusal_in(reply), *id = cJSON_GetStringValue(field(result, "id"));
    if (refusal) {
        error_set(error, "the pool refused the login: %.200s", refusal);
        lose(pool, UPSTREAM_REFUSED, error->message);
        return true;
    }
    session->logged_in = true;
    COPY_TEXT(session->id, id ? id : "");
    cJSON_ArrayForEach (extension, field(result, "extensions"))
        session->takes_pings |= is_text(extension, "keepalive");
    if (cJSON_IsObject(field(result, "job")))
        return on_job(pool, field(result, "job"), error);
    review(pool, clock_steady());
    return true;
}

static void count(struct public_pool *pool, enum forward_status status) {
    const struct upstream_host *host = pool->upstream.host;
    host->forwarded(host->context, &pool->upstream, status);
}

static void on_verdict(struct public_pool *pool, const cJSON *reply) {
    const char *refusal = refusal_in(reply);
    if (refusal && strcasestr(refusal, "stale")) {
        count(pool, FORWARD_STALE);
        return;
    }
    struct error warning = {""};
    if (refusal)
        error_set(&warning, "the pool refused the last share: %.200s", refusal);
    upstream_set_warning(&pool->upstream, warning.message);
    pool->last_verdict = clock_steady();
    count(pool, refusal ? FORWARD_REJECTED : FORWARD_ACCEPTED);
}

static bool on_message(struct public_pool *pool, const cJSON *message, struct error *error) {
    const cJSON *method = field(message, "method"), *parameters = field(message, "params");
    double id = cJSON_GetNumberValue(field(message, "id"));
    if (is_text(method, "job"))
        return on_job(pool, field(parameters, "job") ? field(parameters, "job") : parameters,
                      error);
    if (!method && id == LOGIN_ID)
        return on_login(pool, message, error);
    if (!method && id >= FIRST_SHARE_ID)
        on_verdict(pool, message);
    return true;
}

static void on_line(void *context, const char *text, size_t size) {
    struct public_pool *pool = context;
    struct error error;
    pool->session.heard = clock_steady();
    pool->session.asked = 0;
    cJSON *message = json_parse(text, size, &error);
    if (!message)
        error_set(&error, "the pool sent a broken line: %s", error.message);
    if (!message || !on_message(pool, message, &error))
        lose(pool, UPSTREAM_UNREACHABLE, error.message);
    cJSON_Delete(message);
}

static void on_ended(void *context, const char *cause) {
    struct public_pool *pool = context;
    const char *certificate_error = pool->session.certificate_error.message;
    lose(pool, *certificate_error ? UPSTREAM_REFUSED : UPSTREAM_UNREACHABLE,
         *certificate_error ? certificate_error : cause);
}

static int check_certificate(gnutls_session_t tls) {
    struct public_pool *pool = gnutls_session_get_ptr(tls);
    const struct upstream_settings *settings = pool->upstream.settings;
    return tls_check_peer(tls, &settings->pin, settings->address.host,
                          &pool->session.certificate_error)
               ? 0
               : GNUTLS_E_CERTIFICATE_ERROR;
}

static gnutls_session_t start_tls(struct public_pool *pool, struct error *error) {
    const struct upstream_settings *settings = pool->upstream.settings;
    const char *host = settings->address.host;
    if (!pool->credentials && !(pool->credentials = tls_client_credentials(
                                    settings->pin.given ? NULL : settings->ca_file, error)))
        return NULL;
    gnutls_session_t tls = tls_session(GNUTLS_CLIENT, pool->credentials, NULL);
    gnutls_session_set_ptr(tls, pool);
    gnutls_session_set_verify_function(tls, check_certificate);
    // TLS names a server only by a name, never by an address.
    if (!strchr(host, ':') && inet_addr(host) == INADDR_NONE)
        gnutls_server_name_set(tls, GNUTLS_NAME_DNS, host, strlen(host));
    return tls;
}

static void on_connected(void *context, int socket) {
    static const struct line_handler handler = {on_line, on_ended};
    struct public_pool *pool = context;
    const struct upstream_settings *settings = pool->upstream.settings;
    struct error error;
    gnutls_session_t tls = settings->tls ? start_tls(pool, &error) : NULL;
    if (settings->tls && !tls) {
        close(socket);
        lose(pool, UPSTREAM_REFUSED, error.message);
        return;
    }
    pool->session.lines = lines_open(pool->dialer.loop, socket, tls, &handler, pool);
    pool->session.opened = pool->session.heard = clock_steady();
    cJSON *login = cJSON_CreateObject();
    cJSON_AddStringToObject(login, "login", settings->login);
    cJSON_AddStringToObject(login, "pass", *settings->password ? settings->password : "x");
    cJSON_AddStringToObject(login, "agent", "adit/" ADIT_VERSION);
    request(pool, LOGIN_ID, "login", login);
}

static void on_failed(void *context, const char *cause) {
    struct public_pool *pool = context;
    upstream_set_state(&pool->upstream, UPSTREAM_UNREACHABLE, cause);
}

static void stratum_tick(struct upstream *upstream, double now) {
    struct public_pool *pool = pool_of(upstream);
    struct pool_session *session = &pool->session;
    const struct upstream_settings *settings = upstream->settings;
    dialer_tick(&pool->dialer, now);
    // A pool that is no longer mined gets no share that could end its warning.
    if (now - pool->last_verdict > settings->job_seconds)
        upstream_set_warning(upstream, "");
    if (!session->lines)
        return;
    // A pool that takes no pings, and is asked nothing, may be silent for as long as its job is
    // good.
    double since = !session->logged_in    ? session->opened
                   : session->takes_pings ? session->heard
                                          : session->asked;
    if (since > 0 && now - since > settings->failover_seconds) {
        lose(pool, UPSTREAM_UNREACHABLE,
             session->logged_in ? "it has stopped answering"
                                : "it does not answer the login: is tls set as it should be?");
    } else if (upstream->state == UPSTREAM_MUTE && now - session->opened > settings->job_seconds) {
        hang_up(pool);
    } else if (session->logged_in) {
        double ping_seconds = settings->failover_seconds / 2;
        if (session->takes_pings && now - session->heard > ping_seconds && session->asked == 0)
            request(pool, PING_ID, "keepalived", cJSON_CreateObject());
        review(pool, now);
    }
}

static bool was_sent(const struct public_pool *pool, const uint8_t *nonce) {
    for (size_t i = 0; i < NONCES_KEPT; i++)
        if (memcmp(pool->sent[i], nonce, NONCE_MAX) == 0)
            return true;
    return false;
}

static bool stratum_submit(struct upstream *upstream, struct block *block) {
    struct public_pool *pool = pool_of(upstream);
    const struct pool_session *session = &pool->session;
    const struct solution *share = &block->solution;
    const struct job *job = &upstream->job;
    size_t i = 0;
    while (i < JOBS_KEPT &&
           !(job_has_template(&block->job, session->jobs[i].template_bytes) &&
             algo_solves(job->algo, share->hash, session->jobs[i].difficulty.target)))
        i++;
    if (i == JOBS_KEPT || memcmp(share->nonce, job->prefix, job->prefix_size) != 0 ||
        was_sent(pool, share->nonce))
        return false;
    memcpy(pool->sent[pool->shares_sent % NONCES_KEPT], share->nonce, NONCE_MAX);
    cJSON *submit = cJSON_CreateObject();
    cJSON_AddStringToObject(submit, "job_id", session->jobs[i].id);
    json_put_hex(submit, "nonce", share->nonce, job->algo->nonce_size);
    json_put_hex(submit, "result", share->hash, job->algo->hash_size);
    request(pool, FIRST_SHARE_ID + pool->shares_sent++, "submit", submit);
    count(pool, FORWARD_SENT);
    return false;
}

static void stratum_start(struct upstream *upstream, const struct chain_tip *tip) {
    pool_of(upstream)->dialer = (struct dialer){
        .loop = upstream->host->loop,
        .address = &upstream->settings->address,
        .type = SOCK_STREAM,
        .longest_wait = upstream->settings->failover_seconds,
        .context = pool_of(upstream),
        .connected = on_connected,
        .failed = on_failed,
    };
}

static void stratum_stop(struct upstream *upstream) {
    struct public_pool *pool = pool_of(upstream);
    hang_up(pool);
    dialer_stop(&pool->dialer);
    if (pool->credentials)
        gnutls_certificate_free_credentials(pool->credentials);
}

static bool stratum_check_files(const struct upstream_settings *settings, struct error *error) {
    if (!settings->tls || settings->pin.given)
        return true;
    gnutls_certificate_credentials_t credentials = tls_client_credentials(settings->ca_file, error);
    if (credentials)
        gnutls_certificate_free_credentials(credentials);
    return credentials != NULL;
}

const struct upstream_kind stratum_upstream = {
    .name = "stratum",
    .algo = &qpow_algo,
    .size = sizeof(struct public_pool),
    .start = stratum_start,
    .tick = stratum_tick,
    .stop = stratum_stop,
    .submit = stratum_submit,
    .check_files = stratum_check_files,
};
