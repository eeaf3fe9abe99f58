// Posts JSON to a URL that may be a secret, and so is in no message. Each post has a thread of its
// own, as even loading the authorities for TLS would hold up the loop.
#pragma once

#include <uv.h>

#include "proto/client.h"

struct webhook_settings {
    char url[SERVER_URL_MAX]; // Empty for none.
    struct trust trust;
};

// char[SERVER_URL_MAX]: an http or https URL, kept as it is.
setting_parser setting_webhook_url;

struct webhook_post;

// On the loop. The status is 0 if there was no answer, and `failure` is NULL if it was a 2xx.
typedef void webhook_done(void *context, long status, const struct error *failure);

// Copies the settings, and takes the body. The post is over when `done` is called.
struct webhook_post *webhook_post(uv_loop_t *loop, const struct webhook_settings *settings,
                                  cJSON *body, webhook_done *done, void *context);

// Gives it a moment to finish, so that what has arrived is not sent again, and calls `done`.
void webhook_end(struct webhook_post *post);
