// The notices that the webhook has yet to take. They are posted in order, and tried again until the
// webhook accepts them. The URL may be a secret, and so is in no message.
#pragma once

#include "db/pool/alerts.h"
#include "server/loop/services.h"
#include "server/net/fetch.h"

struct webhook_settings {
    char url[SERVER_URL_MAX]; // Empty for none.
    struct trust trust;
};

// char[SERVER_URL_MAX]: an http or https URL, kept as it is.
setting_parser setting_webhook_url;

struct webhook_queue;

// Begins with the notices that an earlier run left. The services and the settings must outlive the
// queue, and the settings may change.
struct webhook_queue *webhook_queue_open(const struct services *services,
                                         const struct webhook_settings *settings, struct db *db);

// A post that is under way is abandoned, and its notices are posted again in the next run.
void webhook_queue_close(struct webhook_queue *queue);

void webhook_queue_add(struct webhook_queue *queue, const struct notice *notice);

// Posts what is due, and drops what has waited too long.
void webhook_queue_tick(struct webhook_queue *queue);

// Ends the back-off after a failure, as the settings may have been corrected.
void webhook_queue_retry_now(struct webhook_queue *queue);

size_t webhook_queue_length(const struct webhook_queue *queue);
bool webhook_queue_is_posting(const struct webhook_queue *queue);
