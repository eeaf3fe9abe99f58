#include "server/upstream/daemon/connection.h"

#include <stdarg.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/program.h"
#include "server/net/rpc.h"

// Bitcoin's, for a node that is not fit to be mined.
enum { RPC_NO_PEERS = -9, RPC_SYNCING = -10, RPC_WARMING_UP = -28 };

// With no user named, a file may be a node's cookie: USER:PASSWORD.
bool login_read(struct login *login, const struct upstream_settings *settings,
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
static const char *words_in(const struct reply *reply) {
    const char *words = cJSON_GetStringValue(json_find(reply->json, "error.message"));
    words = words ? words : cJSON_GetStringValue(json_find(reply->json, "message"));
    bool bare = !reply->json && *reply->text && *reply->text != '<';
    return words ? words : bare ? reply->text : "it gave no reason";
}

static void explain_login(const struct line *line, struct failure *failure) {
    failure->state = UPSTREAM_REFUSED;
    if (login_read(&(struct login){0}, line->settings, &failure->cause))
        error_set(&failure->cause, "%s",
                  *line->login->password ? "the node refused the password, or the user"
                                         : "the node wants a password: set password-file");
}

static void explain(const struct line *line, long status, const struct reply *reply,
                    struct failure *failure) {
    const char *words = words_in(reply);
    double code = cJSON_GetNumberValue(json_find(reply->json, "error.code"));
    error_set(&failure->cause, "the node answered %ld: %.*s", status, (int)strcspn(words, "\r\n"),
              words);
    if (status == 401)
        explain_login(line, failure);
    else if (code == RPC_NO_PEERS)
        failure->state = UPSTREAM_NO_PEERS;
    else if (code == RPC_SYNCING || code == RPC_WARMING_UP)
        failure->state = UPSTREAM_SYNCING;
    else if (status < 502 || (status == 503 && !reply->json && *reply->text != '<'))
        failure->state = UPSTREAM_REFUSED; // And not a proxy's word that the node is away.
    failure->answered = failure->state == UPSTREAM_REFUSED && (status == 400 || status == 500);
}

static bool take_reply(struct line *line, const struct call *call, struct reply reply,
                       struct failure *failure) {
    bool is_rpc = *line->name != '/';
    const cJSON *error = is_rpc ? json_find(reply.json, "error") : NULL;
    if (!call_succeeded(call) || cJSON_IsObject(error)) {
        explain(line, call->status, &reply, failure);
        return false;
    }
    if (is_rpc && !(reply.json = rpc_result(reply.json, &failure->cause)))
        return false;
    return line->answer(line, &reply, failure);
}

// A node is trusted with looser JSON than a worker is: its transactions nest deeply.
static void on_finished(void *context, const struct call *call) {
    struct line *line = context;
    struct failure failure = {UPSTREAM_UNREACHABLE, false, call->error};
    if (call->status) {
        cJSON *json = cJSON_ParseWithLengthOpts(call->body, call->body_size + 1, NULL, true);
        bool taken =
            take_reply(line, call, (struct reply){call->body, call->body_size, json}, &failure);
        cJSON_Delete(json);
        if (taken)
            return;
        error_set(&failure.cause, "%s: %s", line->name, failure.cause.message);
    }
    line->login->tried = false;
    line->failed(line, &failure);
}

void line_open(struct line *line, const struct upstream *upstream, struct login *login) {
    struct client *client = client_open("a node", upstream->settings->rpc, "");
    client_be_plain(client, "adit/" ADIT_VERSION " Sia-Agent"); // siad refuses all others.
    // Quark's own node has four threads for calls, and keeps one on each open connection.
    if (upstream->kind == &bitcoin_upstream)
        client_be_brief(client);
    client_log_in(client, login->user, login->password);
    COPY_TEXT(login->trust.ca_file, upstream->settings->ca_file);
    client_trust(client, &login->trust);
    line->settings = upstream->settings;
    line->login = login;
    line->fetch = fetch_open(upstream->host->loop, client, on_finished, line);
}

void line_close(struct line *line) {
    fetch_close(line->fetch);
}

// A password that cannot be read is not sent, and the node's refusal then says why.
static void start(struct line *line, line_answer *answer, const char *method, const char *path,
                  cJSON *body) {
    struct login *login = line->login;
    login->tried = login->tried || login_read(login, line->settings, &(struct error){""});
    line->answer = answer;
    snprintf(line->name, sizeof line->name, "%.*s", (int)strcspn(path, "?"), path);
    client_start(line->fetch->client, &line->fetch->call, method, path, body,
                 line->timeout_seconds);
}

void line_get(struct line *line, line_answer *answer, const char *format, ...) {
    char path[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    start(line, answer, "GET", path, NULL);
}

void line_post(struct line *line, line_answer *answer, const char *path, const void *body,
               size_t size) {
    start(line, answer, "POST", path, NULL);
    client_attach(&line->fetch->call, body, size);
}

void line_call(struct line *line, line_answer *answer, const char *method,
               cJSON *const *parameters) {
    start(line, answer, "POST", "", rpc_request(method, parameters));
    COPY_TEXT(line->name, method);
}

void line_abandon(struct line *line) {
    client_end(line->fetch->client, &line->fetch->call);
}
