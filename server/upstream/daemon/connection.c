#include "server/upstream/daemon/connection.h"

#include <stdarg.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/program.h"

// Bitcoin's error codes for a node that is not fit to be mined.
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
    if (settings->kind->is_bitcoin_family && !*settings->user && strchr(password, ':'))
        COPY_TEXT(login->user, strsep(&password, ":"));
    COPY_TEXT(login->password, password);
    return true;
}

static void explain_login(const struct node_connection *connection, struct error *cause) {
    if (node_login_read(&(struct node_login){0}, connection->settings, cause))
        error_set(cause, "%s",
                  *connection->login->password ? "the node refused the password, or the user"
                                               : "the node wants a password: set password-file");
}

static enum upstream_state state_after(const struct rpc_reply *reply) {
    if (!reply->status)
        return UPSTREAM_UNREACHABLE;
    const cJSON *error = json_find(reply->json, "error");
    double code = cJSON_GetNumberValue(json_find(error, "code"));
    if (code == RPC_NO_PEERS)
        return UPSTREAM_NO_PEERS;
    if (code == RPC_SYNCING || code == RPC_WARMING_UP)
        return UPSTREAM_SYNCING;
    if (reply->status / 100 == 2) // With no error either, it is not a node that has answered.
        return cJSON_IsObject(error) ? UPSTREAM_REFUSED : UPSTREAM_UNREACHABLE;
    // A status of 502 or more is a proxy saying that the node is away, except a node's own 503 in
    // plain text.
    bool is_nodes =
        reply->status < 502 || (reply->status == 503 && !reply->json && *reply->text != '<');
    return is_nodes ? UPSTREAM_REFUSED : UPSTREAM_UNREACHABLE;
}

static void on_reply(void *context, const cJSON *result, const struct error *error) {
    struct node_connection *connection = context;
    const struct rpc_reply *reply = rpc_last_reply(connection->rpc);
    struct node_failure failure = {UPSTREAM_UNREACHABLE};
    if (!error) {
        if (connection->answer(connection, reply, &failure))
            return;
        error_set(&failure.cause, "%s: %s", reply->name, failure.cause.message);
    } else if (reply->status == 401) {
        failure.state = UPSTREAM_REFUSED;
        explain_login(connection, &failure.cause);
        error_set(&failure.cause, "%s: %s", reply->name, failure.cause.message);
    } else {
        failure = (struct node_failure){state_after(reply), .cause = *error};
        failure.answered =
            failure.state == UPSTREAM_REFUSED && (reply->status == 400 || reply->status == 500);
    }
    connection->login->is_read = false;
    connection->failed(connection, &failure);
}

void connection_open(struct node_connection *connection, const struct upstream *upstream,
                     struct node_login *login) {
    connection->settings = upstream->settings;
    connection->login = login;
    connection->server = (struct rpc_server){
        .url = upstream->settings->rpc,
        .agent = "adit/" ADIT_VERSION " Sia-Agent", // siad refuses all others.
        .timeout_seconds = connection->timeout_seconds,
        .user = login->user,
        .password = login->password,
        // Quark's own node has four threads for calls, and keeps one on each open connection.
        .closes_connections = upstream->kind->is_bitcoin_family,
    };
    COPY_TEXT(connection->server.trust.ca_file, upstream->settings->ca_file);
    connection->rpc = rpc_open(upstream->host->loop, &connection->server, connection);
}

// A password that cannot be read is not sent, and the node's refusal then says why.
static struct rpc *prepare(struct node_connection *connection, node_answer *answer) {
    struct node_login *login = connection->login;
    if (!login->is_read)
        login->is_read = node_login_read(login, connection->settings, &(struct error){""});
    connection->answer = answer;
    return connection->rpc;
}

void connection_get(struct node_connection *connection, node_answer *answer, const char *format,
                    ...) {
    char path[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    rpc_get(prepare(connection, answer), on_reply, path);
}

void connection_post(struct node_connection *connection, node_answer *answer, const char *path,
                     const void *body, size_t size) {
    rpc_post(prepare(connection, answer), on_reply, path, body, size);
}

void connection_call(struct node_connection *connection, node_answer *answer, const char *method,
                     cJSON *const *parameters) {
    rpc_call(prepare(connection, answer), on_reply, method, parameters);
}
