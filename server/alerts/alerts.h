// Runs the checks every few seconds, begins and ends alerts from what they find, and tells the log
// and the webhook.
//
// Open alerts and the webhook's queue live in memory and are only mirrored to the database, so that
// the operator can still be told of a full disk.
#pragma once

#include "server/alerts/checks.h"
#include "server/alerts/webhook_queue.h"
#include "server/payouts/timeline.h"
#include "server/pool/ecm/scheduler.h"

struct alert_settings {
    struct alert_limits limits;
    struct webhook_settings webhook;
    unsigned skipped; // A bit for each kind of alert that is not sent to the webhook.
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
};

struct alerts;

struct alerts *alerts_open(const struct alert_sources *sources, struct db *db);
void alerts_tick(struct alerts *alerts);

// Raises the alert of an event that has just happened, and gives it its id and times.
void alerts_raise(struct alerts *alerts, struct alert *event);

// Raises a test alert. Replies with REPLY_SAVED.
void alerts_test(struct alerts *alerts, struct reply_to to);

void alerts_on_reload(struct alerts *alerts);

size_t alerts_open_count(const struct alerts *alerts);
size_t alerts_unposted_count(const struct alerts *alerts);

// From now on no alert is raised or posted.
void alerts_begin_shutdown(struct alerts *alerts);
// Whether a run of the checks or a post is under way. Wait for false before closing.
bool alerts_are_busy(const struct alerts *alerts);
void alerts_close(struct alerts *alerts);
