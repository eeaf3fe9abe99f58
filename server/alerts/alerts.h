// Runs the checks every few seconds, begins and ends alerts from what they find, and tells the log
// and the webhooks.
//
// Open alerts and the webhooks' queues live in memory and are only mirrored to the database, so
// that the operator can still be told of a full disk.
#pragma once

#include "server/alerts/checks.h"
#include "server/alerts/webhook_queue.h"
#include "server/payouts/settler.h"
#include "server/payouts/timeline.h"
#include "server/pool/ecm/scheduler.h"

struct alert_settings {
    struct alert_limits limits;
    bool devnet_is_chosen; // The operator has asked for the devnet, so mining it is no alert.

    // These three are of the operator's webhook, and do not apply to an account's.
    struct webhook webhook;
    struct trust trust;
    unsigned skipped; // A bit for each kind of alert that is not sent.
};

// What the checks look at, besides the database. All of these must outlive the alerts.
struct alert_sources {
    const struct services *services;
    const struct alert_settings *settings; // A reload may change them.
    const struct algo *algo;
    const struct data_folder *folder;
    const struct pool *pool;
    struct ecm_scheduler *scheduler;
    const struct failover *failover;
    const struct timeline *timeline;
    const struct settler *settler; // May be NULL.
};

struct alerts;

struct alerts *alerts_open(const struct alert_sources *sources, struct db *db);

// `owed_tasks` has a bit for each side task with work that the writer has not been given yet.
void alerts_tick(struct alerts *alerts, unsigned owed_tasks);

// Raises the alert of an event that has just happened, and gives it its id and times.
void alerts_raise(struct alerts *alerts, struct alert *event);

// Posts a test alert to an account's webhook, or with "" to the operator's. Once the webhook has
// answered or failed to, fills in `test` and replies with REPLY_DONE.
void alerts_test(struct alerts *alerts, const char *account, struct webhook_test *test,
                 struct reply_to to);

// Sets the webhook of an account, which must exist. The webhook must have no URL, or be one that
// webhook_resolve() accepts. Replies with REPLY_DONE.
void alerts_set_webhook(struct alerts *alerts, const char *account, const struct webhook *webhook,
                        struct reply_to to);

void alerts_on_reload(struct alerts *alerts);

size_t alerts_open_count(const struct alerts *alerts);
// Of the operator's webhook.
size_t alerts_unposted_count(const struct alerts *alerts);

// From now on no alert is raised or posted.
void alerts_begin_shutdown(struct alerts *alerts);
// Whether a run of the checks or a post is under way. Wait for false before closing.
bool alerts_are_busy(const struct alerts *alerts);
void alerts_close(struct alerts *alerts);
