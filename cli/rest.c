#include "cli/rest.h"

#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/file.h"
#include "common/log.h"
#include "common/memory.h"

enum { CALL_SECONDS = 60, DOWNLOAD_SECONDS = 6 * 3600, WATCH_CALL_SECONDS = 5 };

static bool read_token(const struct cli_options *options, char token[TOKEN_MAX],
                       struct error *error) {
    char in_folder[PATH_MAX];
    snprintf(in_folder, sizeof in_folder, "%s/admin.token", options->data);
    const char *path = *options->token_file || !*options->data ? options->token_file : in_folder;
    return !*path || file_read_token(path, token, error);
}

// Makes one request, and takes the body. The caller must delete `outcome->reply`.
static bool perform(const struct cli_options *options, const char *method, const char *path,
                    cJSON *body, FILE *file, struct call *outcome, struct error *error) {
    char token[TOKEN_MAX] = "";
    if (!trust_check(&options->trust, options->server, error) ||
        !read_token(options, token, error)) {
        cJSON_Delete(body);
        return false;
    }
    struct client *client = client_open(ADIT_SERVER, options->server, token);
    client_trust(client, &options->trust);
    struct call call = {0};
    double seconds = file ? DOWNLOAD_SECONDS : options->watch ? WATCH_CALL_SECONDS : CALL_SECONDS;
    client_start(client, &call, method, path, body, seconds);
    client_save_answer(&call, file);
    client_await(client, &call);
    *outcome = call;
    call.reply = NULL;
    client_end(client, &call);
    client_close(client);
    if (outcome->status == 401 && !*token)
        return fail(error, "%s needs a token: give --token-file FILE, or --data DIR",
                    options->server);
    if (!call_succeeded(outcome))
        call_explain(outcome, error);
    return call_succeeded(outcome);
}

static cJSON *call_once(const struct cli_options *options, const char *method, const char *path,
                        cJSON *body, bool *away, struct error *error) {
    struct call call = {0};
    if (perform(options, method, path, body, NULL, &call, error) && !call.reply)
        error_set(error, "the server's answer is empty");
    *away = call.state == CALL_FINISHED && (call.status == 0 || call.status >= 500);
    return call.reply;
}

bool rest_download(const struct cli_options *options, const char *path, FILE *file,
                   struct error *error) {
    return perform(options, "GET", path, NULL, file, &(struct call){0}, error);
}

cJSON *rest_call(const struct cli_options *options, const char *method, const char *path,
                 cJSON *body, struct error *error) {
    return call_once(options, method, path, body, &(bool){false}, error);
}

bool rest_post(const struct cli_options *options, const char *path, cJSON *body, cJSON **reply,
               struct error *error) {
    struct call call = {0};
    bool succeeded = perform(options, "POST", path, body, NULL, &call, error);
    *reply = call.reply;
    return succeeded;
}

bool rest_delete(const struct cli_options *options, const char *path, struct error *error) {
    struct call call = {0};
    bool succeeded = perform(options, "DELETE", path, NULL, NULL, &call, error);
    cJSON_Delete(call.reply);
    return succeeded;
}

cJSON *rest_try_get(const struct cli_options *options, const char *path, bool *away,
                    struct error *error) {
    return call_once(options, "GET", path, NULL, away, error);
}

cJSON *rest_get_retrying(const struct cli_options *options, const char *path, struct error *error) {
    for (bool first = true;; first = false) {
        bool away = false;
        cJSON *reply = rest_try_get(options, path, &away, error);
        if (!away)
            return reply;
        if (first)
            log_warning("%s; trying again", error->message);
        sleep(1);
    }
}

static void append_escaped(struct path *path, const char *before, const char *text) {
    char *escaped = curl_easy_escape(NULL, text, 0);
    size_t used = strlen(path->text);
    snprintf(path->text + used, sizeof path->text - used, "%s%s", before, escaped);
    curl_free(escaped);
}

struct path path_of(const char *route, const char *last_segment) {
    struct path path = {""};
    append_escaped(&path, route, last_segment ? last_segment : "");
    return path;
}

struct path path_within(const char *route, const char *segment, const char *rest) {
    struct path path = path_of(route, segment);
    append_escaped(&path, rest, "");
    return path;
}

void path_add(struct path *path, const char *name, const char *value) {
    if (!*value)
        return;
    append_escaped(path, strchr(path->text, '?') ? "&" : "?", name);
    append_escaped(path, "=", value);
}

cJSON *rest_list(const struct cli_options *options, const struct path *path, const char *name,
                 uint64_t limit, struct error *error) {
    cJSON *rows = cJSON_CreateArray(), *page = NULL;
    const char *cursor = "";
    for (uint64_t room = limit ? limit : UINT64_MAX; cursor && room > 0;) {
        struct path next = *path;
        path_add(&next, "limit", decimal_text(MIN(room, PAGE_ROWS)).text);
        path_add(&next, "cursor", cursor);
        cJSON_Delete(page);
        if (!(page = rest_call(options, "GET", next.text, NULL, error)))
            break;
        cJSON *row, *page_rows = cJSON_GetObjectItemCaseSensitive(page, name);
        for (; room > 0 && (row = cJSON_DetachItemFromArray(page_rows, 0)); room--)
            cJSON_AddItemToArray(rows, row);
        cursor = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(page, "next"));
    }
    if (!cJSON_HasObjectItem(page, name) ||
        !cJSON_ReplaceItemInObjectCaseSensitive(page, name, rows))
        cJSON_Delete(rows);
    return page;
}

void put_if_set(cJSON *object, const char *key, const char *text) {
    if (*text)
        cJSON_AddStringToObject(object, key, text);
}

const char *text_of(const cJSON *object, const char *key) {
    char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    if (!text)
        return "";
    text_replace_controls(text);
    return text;
}

double number_of(const cJSON *object, const char *field) {
    return cJSON_GetNumberValue(json_find(object, field));
}
