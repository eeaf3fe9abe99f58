// The commands that set an account's webhook, and test a webhook.
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "common/memory.h"
#include "proto/webhook.h"

// Standard input keeps the URL out of the list of processes, and of the shell's history.
static bool read_url(const char *given, char *text, int size, struct error *error) {
    snprintf(text, (size_t)size, "%s", given);
    if (strcmp(given, "-") != 0)
        return true;
    if (isatty(STDIN_FILENO))
        fputs("The webhook's URL, or none: ", stderr);
    return fgets(text, size, stdin) ||
           fail(error, "give the webhook's URL, or none, on standard input");
}

static bool read_webhook(const struct invocation *invocation, struct webhook *webhook,
                         struct webhook_target *target, struct error *error) {
    const struct cli_options *options = invocation->options;
    char text[2 * SERVER_URL_MAX];
    *webhook = (struct webhook){.format = options->webhook_format};
    if (!read_url(invocation->second_operand, text, sizeof text, error))
        return false;
    const char *url = text_trim(text);
    return strcasecmp(url, "none") == 0 ||
           (webhook_url_parse(url, webhook->url, error) &&
            webhook_resolve(webhook, target, error)) ||
           fail(error, "the webhook %s", error->message);
}

bool set_webhook(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    const char *account = invocation->operand;
    struct webhook webhook;
    struct webhook_target target = {0};
    if (!read_webhook(invocation, &webhook, &target, error))
        return false;
    cJSON *body = cJSON_CreateObject(), *reply;
    cJSON_AddStringToObject(body, "account", account);
    json_put_text_or_null(body, "url", webhook.url);
    cJSON_AddStringToObject(body, "format", webhook_format_names[webhook.format]);
    if (!rest_post(options, "/v1/webhooks", body, &reply, error))
        return false;
    cJSON_Delete(reply);
    const char *format = *webhook.url ? webhook_format_names[target.format] : "";
    if (options->json) {
        cJSON *json = cJSON_CreateObject();
        cJSON_AddStringToObject(json, "account", account);
        json_put_text_or_null(json, "format", format);
        json_print_line(json);
        cJSON_Delete(json);
    } else if (*format) {
        printf("%s has a webhook, in the format %s. `adit alerts test --account %s` tries it.\n",
               account, format, account);
    } else {
        printf("%s has no webhook.\n", account);
    }
    return true;
}

bool test_alert(const struct invocation *invocation, struct error *error) {
    const struct cli_options *options = invocation->options;
    struct path path = path_of("/v1/alerts/test", NULL);
    path_add(&path, "account", options->account);
    cJSON *alert = rest_call(options, "POST", path.text, cJSON_CreateObject(), error);
    if (!alert)
        return false;
    const cJSON *webhook = json_find(alert, "webhook");
    const char *answer = text_of(webhook, "answer");
    if (options->json)
        json_print_line(alert);
    else
        printf("The test is delivered, in the format %s. The webhook answered %.0f%s%s\n",
               text_of(webhook, "format"), number_of(webhook, "status"), *answer ? ": " : ".",
               answer);
    cJSON_Delete(alert);
    return true;
}
