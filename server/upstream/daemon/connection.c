#include "server/upstream/daemon/connection.h"

#include <stdarg.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/program.h"
#include "server/net/rpc.h"

// Bitcoin's, for a node that is not fit to be mined.
enum { RPC_NO_PEERS = -9, RPC_SYNCING = -10, RPC_WARMING_UP = -28 };

// With no user named, a file may be a node's cookie: USER:PASSWORD.
bool node_login_read(struct node_login *login, const struct upstream_settings *settings,
                     struct error *error) {
    COPY_TEXT(login->user, settings->user);
    COPY_TEXT(login->password, settings->password);
    char text[sizeof login->password];
    if (!*settings->password_file)
        return true;
    if (!file_read_text(settings->password_file, text, sizeof text, error))
        return false;
    char *password = text_trim(text);
    if (!*password || strchr(password, '\n'))
        return fail(error, "%s must hold the password alone, on one line", settings->password_file);
    if (settings->kind == &bitcoin_upstream && !*settings->user && strchr(password, ':'))
        COPY_TEXT(login->user, strsep(&password, ":"));
    COPY_TEXT(login->password, password);
    return true;
}

// Bitcoin's nodes have them in an error object, siad in "message", and minerd as bare text.
static const char *words_in(const struct rpc_reply *reply) {
    const char *words = cJSON_GetStringValue(json_find(reply->json, "error.message"));
    words = words ? words : cJSON_GetStringValue(json_find(reply->json, "message"));
    bool bare = !reply->json && *reply->text && *reply->text != '<';
    return words ? words : bare ? reply->text : "it gave no reason";
}

static void explain_login(const struct node_connection *connection, struct node_failure *failure) {
    failure->state = UPSTREAM_REFUSED;
    if (node_login_read(&(struct node_login){0}, connection->settings, &failure->cause))
        error_set(&failure->cause, "%s",
                  *connection->login->password ? "the node refused the password, or the user"
                                               : "the node wants a password: set password-file");
}

static void explain(const struct node_connection *connection, long status,
                    const struct rpc_reply *reply, struct node_failure *failure) {
    const char *words = words_in(reply);
    double code = cJSON_GetNumberValue(json_find(reply->json, "error.code"));
    error_set(&failure->cause, "the node answered %ld: %.*s", status, (int)strcspn(words, "\r\n"),
              words);
    if (status == 401)
        explain_login(connection, failure);
    else if (code == RPC_NO_PEERS)
        failure->state = UPSTREAM_NO_PEERS;
    else if (code == RPC_SYNCING || code == RPC_WARMING_UP)
        failure->state = UPSTREAM_SYNCING;
    else if (status < 502 || (status == 503 && !reply->json && *reply->text != '<'))
        failure->state = UPSTREAM_REFUSED; // And not a proxy's word that the node is away.
    failure->answered = failure->state == UPSTREAM_REFUSED && (status == 400 || status == 500);
}

static bool take_reply(struct node_connection *connection, const struct call *call,
                       struct rpc_reply reply, struct node_failure *failure) {
    bool is_rpc = *connection->name != '/';
    const cJSON *error = is_rpc ? json_find(reply.json, "error") : NULL;
    if (!call_succeeded(call) || cJSON_IsObject(error)) {
        explain(connection, call->status, &reply, failure);
        return false;
    }
    if (is_rpc && !(reply.json = rpc_result(reply.json, &failure->cause)))
        return false;
    return connection->answer(connection, &reply, failure);
}

// A node is trusted with looser JSON than a worker is: its transactions nest deeply.
static void on_finished(void *context, const struct call *call) {
    struct node_connection *connection = context;
    struct node_failure failure = {UPSTREAM_UNREACHABLE, false, call->error};
    if (call->status) {
        cJSON *json = cJSON_ParseWithLengthOpts(call->body, call->body_size + 1, NULL, true);
        bool taken = take_reply(connection, call,
                                (struct rpc_reply){call->body, call->body_size, json}, &failure);
        cJSON_Delete(json);
        if (taken)
            return;
        error_set(&failure.cause, "%s: %s", connection->name, failure.cause.message);
    }
    connection->login->tried = false;
    connection->failed(connection, &failure);
}

void connection_open(struct node_connection *connection, const struct upstream *upstream,
                     struct node_login *login) {
    struct client *client = client_open("a node", upstream->settings->rpc, "");
    client_be_plain(client, "adit/" ADIT_VERSION " Sia-Agent"); // siad refuses all others.
    // Quark's own node has four threads for calls, and keeps one on each open connection.
    if (upstream->kind == &bitcoin_upstream)
        client_be_brief(client);
    client_log_in(client, login->user, login->password);
    COPY_TEXT(login->trust.ca_file, upstream->settings->ca_file);
    client_trust(client, &login->trust);
    connection->settings = upstream->settings;
    connection->login = login;
    connection->fetch = fetch_open(upstream->host->loop, client, on_finished, connection);
}

void connection_close(struct node_connection *connection) {
    fetch_close(connection->fetch);
}

// A password that cannot be read is not sent, and the node's refusal then says why.
static void start(struct node_connection *connection, node_answer *answer, const char *method,
                  const char *path, cJSON *body) {
    struct node_login *login = connection->login;
    login->tried =
        login->tried || node_login_read(login, connection->settings, &(struct error){""});
    connection->answer = answer;
    snprintf(connection->name, sizeof connection->name, "%.*s", (int)strcspn(path, "?"), path);
    client_start(connection->fetch->client, &connection->fetch->call, method, path, body,
                 connection->timeout_seconds);
}

void connection_get(struct node_connection *connection, node_answer *answer, const char *format,
                    ...) {
    char path[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    start(connection, answer, "GET", path, NULL);
}

void connection_post(struct node_connection *connection, node_answer *answer, const char *path,
                     const void *body, size_t size) {
    start(connection, answer, "POST", path, NULL);
    client_attach(&connection->fetch->call, body, size);
}

void connection_call(struct node_connection *connection, node_answer *answer, const char *method,
                     cJSON *const *parameters) {
    start(connection, answer, "POST", "", rpc_request(method, parameters));
    COPY_TEXT(connection->name, method);
}

void connection_abandon(struct node_connection *connection) {
    client_end(connection->fetch->client, &connection->fetch->call);
}
