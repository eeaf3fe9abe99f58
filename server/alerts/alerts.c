#include "server/alerts/alerts.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/memory.h"
#include "server/alerts/debounce.h"
#include "server/alerts/silence.h"
#include "server/alerts/webhooks.h"

enum {
    RUNS_PER_DELAY = 3,     // Runs of the checks within --alert-seconds.
    SPEED_DELAYS = 20,      // A worker's speed is judged over this many --alert-seconds.
    PAUSE_SECONDS_MAX = 10, // The longest usual pause between runs.
    PAUSE_PER_RUN = 20,     // Slow runs make the pause this many times their duration.
    // How long a shutdown waits for a post that is under way, so that it is not sent twice.
    LAST_POST_SECONDS = 1,
};

struct block_event {
    enum alert_kind kind;
    int64_t block;
};

struct alerts {
    struct alert_sources sources;
    struct debounce debounce;
    struct silence silence;
    struct webhooks webhooks;
    struct task_health tasks[TASKS];
    int64_t last_id;
    // The blocks' alerts that may not be stored yet. Until they are, the checks find them again.
    struct block_event *unstored;
    size_t unstored_count, unstored_capacity;
    double opened, undisturbed_since; // These times are on the steady clock.
    double stop_by;                   // 0 until the shutdown.

    struct reading reading;
    struct check_run run;
    bool running;
    bool run_is_wanted; // Something has changed since the last run began.
    double run_seconds, previous_run_seconds, run_ended;
};

static bool is_stopping(const struct alerts *alerts) {
    return alerts->stop_by > 0;
}

// Ids follow the clock, so that none is used twice, even after a restore.
static int64_t next_id(struct alerts *alerts) {
    return alerts->last_id = MAX(alerts->last_id + 1, clock_now());
}

static void notify(struct alerts *alerts, const char *account, const struct alert *alert) {
    struct webhook_queue *queue = webhooks_find(&alerts->webhooks, account);
    if (queue)
        webhook_queue_add(queue, &(struct notice){next_id(alerts), *alert});
}

static void announce(void *context, struct alert *alert) {
    struct alerts *alerts = context;
    if (!alert->id) {
        alerts->last_id = MAX(alerts->last_id, alert->began);
        alert->id = next_id(alerts);
    }
    store_alert(alerts->sources.services->writer, alert);
    if (!(alerts->sources.settings->skipped >> alert->kind & 1))
        notify(alerts, "", alert);
    if (*alert->account)
        notify(alerts, alert->account, alert);
    if (alert_is_condition(alert))
        log_line(alert->ended ? LOG_INFO : LOG_WARNING, "%s", alert_line(alert).text);
}

static void include_worker(void *alerts, int64_t alert, int64_t worker) {
    store_silent_worker(((struct alerts *)alerts)->sources.services->writer, alert, worker);
}

// A worker's speed cannot be judged if its shares went stale while it was cut off, or if it has
// been factoring, which makes no hashes.
static bool was_interrupted(const struct alerts *alerts, const struct alert *alert) {
    const struct check_run *run = &alerts->run;
    const struct pool *pool = alerts->sources.pool;
    const struct worker *worker = worker_table_find(
        &pool->workers, accounts_find(&pool->accounts, alert->account), alert->subject);
    return worker && (run->now - worker->interrupted < run->speed_seconds * MICROSECONDS ||
                      scheduler_is_owed_by(alerts->sources.scheduler, scheduler_id(worker)));
}

// Returns false if this alert about a block has been raised before.
static bool note_block_event(struct alerts *alerts, const struct alert *alert) {
    struct block_event event = {alert->kind, strtoll(alert->subject, NULL, 10)};
    for (size_t i = 0; i < alerts->unstored_count; i++)
        if (alerts->unstored[i].kind == event.kind && alerts->unstored[i].block == event.block)
            return false;
    alerts->unstored = reserve(alerts->unstored, &alerts->unstored_capacity,
                               alerts->unstored_count + 1, sizeof event);
    alerts->unstored[alerts->unstored_count++] = event;
    return true;
}

static void take_finding(struct alerts *alerts, struct alert *alert) {
    if (alert->kind == ALERT_WORKER_SLOW && was_interrupted(alerts, alert))
        *alert->message = '\0';
    if (alert_is_condition(alert)) {
        debounce_note(&alerts->debounce, alert, alerts->run.now);
    } else if (note_block_event(alerts, alert)) {
        alert->ended = alert->began;
        announce(alerts, alert);
    }
}

static void take_findings(struct alerts *alerts) {
    struct check_run *run = &alerts->run;
    checks_run_upstreams(run, alerts->sources.failover);
    for (size_t i = 0; i < run->count; i++)
        take_finding(alerts, &run->findings[i]);
    int64_t delay = llround(alerts->sources.settings->limits.seconds * MICROSECONDS);
    if (run->checked >> ALERT_WORKER_SILENT & 1) {
        debounce_end_gone(&alerts->debounce, &run->live, run->now);
        silence_review(&alerts->silence, &run->live, delay, run->now);
    }
    debounce_review(&alerts->debounce, run->checked, delay, run->now);
}

static void run_checks(struct reading *reading, struct db *db) {
    struct alerts *alerts = CONTAINER_OF(reading, struct alerts, reading);
    double began = clock_steady();
    alerts->run.now = clock_now();
    checks_run(&alerts->run, db);
    alerts->previous_run_seconds = alerts->run_seconds;
    alerts->run_seconds = clock_steady() - began;
}

static void finish_checks(struct reading *reading, const struct error *error) {
    struct alerts *alerts = CONTAINER_OF(reading, struct alerts, reading);
    bool has_run = alerts->run.now; // The reader may have refused to run it.
    if (has_run && !is_stopping(alerts))
        take_findings(alerts);
    free(alerts->run.findings);
    free(alerts->run.live.entries);
    alerts->running = false;
    alerts->run_ended = clock_steady();
}

static bool mines_devnet_by_default(const struct alert_sources *sources) {
    const struct upstream *mined = failover_mined(sources->failover);
    return mined && mined->kind->worthless && !sources->settings->devnet_is_chosen;
}

static void begin_checks(struct alerts *alerts, double now) {
    const struct alert_sources *sources = &alerts->sources;
    const char *disk_trouble = writer_trouble(sources->services->writer);
    double speed_seconds = SPEED_DELAYS * sources->settings->limits.seconds;
    alerts->run = (struct check_run){
        .limits = sources->settings->limits,
        .rules = sources->pool->rules,
        .algo = sources->algo,
        .folder = sources->folder,
        .books_trouble = timeline_trouble(sources->timeline),
        .superseded = timeline_is_superseded(sources->timeline),
        .devnet_by_default = mines_devnet_by_default(sources),
        .has_posted_jobs = sources->pool->posted_count > 0,
        .awaits_workers = now - alerts->opened < ONLINE_SECONDS,
        .speed_seconds = llround(speed_seconds),
        .undisturbed = now - alerts->undisturbed_since >= speed_seconds,
    };
    error_set(&alerts->run.disk_trouble, "%s", disk_trouble ? disk_trouble : "");
    memcpy(alerts->run.tasks, alerts->tasks, sizeof alerts->tasks);
    if (writer_task_is_idle(sources->services->writer, TASK_ALERTS))
        alerts->unstored_count = 0;
    alerts->running = true;
    alerts->run_is_wanted = false;
    services_read_history(sources->services, &alerts->reading);
}

static bool checks_are_due(const struct alerts *alerts, double now) {
    if (alerts->running)
        return false;
    double usual =
        fmin(alerts->sources.settings->limits.seconds / RUNS_PER_DELAY, PAUSE_SECONDS_MAX);
    // One long run proves nothing: the whole process may have been stopped for an hour.
    double cost = fmin(alerts->run_seconds, alerts->previous_run_seconds);
    double pause = fmax(alerts->run_is_wanted ? 0 : usual, PAUSE_PER_RUN * cost);
    return now >= alerts->run_ended + pause;
}

void alerts_tick(struct alerts *alerts, unsigned owed_tasks) {
    const struct alert_sources *sources = &alerts->sources;
    double now = clock_steady();
    if (is_stopping(alerts))
        return;
    // Shares go stale while the disk is in trouble, and posted jobs have slower kernels. Neither is
    // a worker's fault.
    if (writer_trouble(sources->services->writer) || sources->pool->posted_count > 0)
        alerts->undisturbed_since = now;
    task_watch_update(alerts->tasks, sources->services->writer, sources->settler, owed_tasks);
    if (checks_are_due(alerts, now))
        begin_checks(alerts, now);
    webhooks_tick(&alerts->webhooks);
}

void alerts_raise(struct alerts *alerts, struct alert *event) {
    event->began = event->ended = clock_now();
    if (!is_stopping(alerts)) // The writer may be closing.
        announce(alerts, event);
}

void alerts_test(struct alerts *alerts, const char *account, struct webhook_test *test,
                 struct reply_to to) {
    struct webhook_queue *queue = webhooks_find(&alerts->webhooks, account);
    if (is_stopping(alerts)) {
        reply_refuse(to, REFUSAL_UNAVAILABLE, "the server is stopping");
    } else if (!queue) {
        reply_refuse(to, REFUSAL_CONFLICT,
                     *account ? "that account has no webhook: `adit accounts webhook` sets one"
                              : "the server has no --webhook to test");
    } else if (webhook_queue_is_testing(queue)) {
        reply_refuse(to, REFUSAL_TOO_MANY, "another test is still waiting for that webhook");
    } else if (timeline_admit_write(alerts->sources.timeline, to)) {
        test->alert = alert_of(ALERT_TEST, "webhook", "this is a test of Adit's alerts");
        test->alert.began = test->alert.ended = clock_now();
        COPY_TEXT(test->alert.account, account);
        test->alert.id = next_id(alerts);
        webhook_queue_test(queue, test, to);
    }
}

void alerts_set_webhook(struct alerts *alerts, const char *account, const struct webhook *webhook,
                        struct reply_to to) {
    if (!timeline_admit_write(alerts->sources.timeline, to))
        return;
    webhooks_set(&alerts->webhooks, account, webhook);
    reply_after_commit(to, &(struct reply){REPLY_DONE}, alerts->sources.services->writer);
}

void alerts_on_reload(struct alerts *alerts) {
    const struct alert_settings *settings = alerts->sources.settings;
    webhook_queue_configure(alerts->webhooks.operators, &settings->webhook, &settings->trust);
}

size_t alerts_open_count(const struct alerts *alerts) {
    return alerts->debounce.open + alerts->silence.open;
}

size_t alerts_unposted_count(const struct alerts *alerts) {
    return webhook_queue_length(alerts->webhooks.operators);
}

static void want_run(void *alerts) {
    ((struct alerts *)alerts)->run_is_wanted = true;
}

static void restore_worker(void *silence, int64_t worker) {
    silence_restore_worker(silence, worker);
}

static void restore_alert(void *context, struct db *db, const struct alert *alert) {
    struct alerts *alerts = context;
    if (alert->kind == ALERT_WORKER_SILENT) {
        silence_restore(&alerts->silence, alert);
        load_silent_workers(db, alert->id, restore_worker, &alerts->silence);
    } else {
        debounce_restore(&alerts->debounce, alert);
    }
}

struct alerts *alerts_open(const struct alert_sources *sources, struct db *db) {
    struct alerts *alerts = allocate(sizeof *alerts);
    *alerts = (struct alerts){
        .sources = *sources,
        .last_id = load_last_alert_id(db),
        .opened = clock_steady(),
        .undisturbed_since = clock_steady(),
        .reading = {run_checks, finish_checks},
        .run_is_wanted = true,
    };
    debounce_init(&alerts->debounce, announce, alerts);
    silence_init(&alerts->silence, (struct silence_observer){announce, include_worker, alerts});
    load_open_alerts(db, restore_alert, alerts);
    webhooks_init(&alerts->webhooks, sources->services, db);
    alerts_on_reload(alerts);
    notifier_subscribe(sources->services->notifier, CHANGED_LEDGER | CHANGED_TIMELINE, want_run,
                       alerts);
    return alerts;
}

void alerts_begin_shutdown(struct alerts *alerts) {
    alerts->stop_by = clock_steady() + LAST_POST_SECONDS;
    webhooks_begin_shutdown(&alerts->webhooks);
}

bool alerts_are_busy(const struct alerts *alerts) {
    return alerts->running ||
           (webhooks_are_posting(&alerts->webhooks) && clock_steady() < alerts->stop_by);
}

void alerts_close(struct alerts *alerts) {
    notifier_unsubscribe(alerts->sources.services->notifier, alerts);
    webhooks_destroy(&alerts->webhooks);
    silence_destroy(&alerts->silence);
    debounce_destroy(&alerts->debounce);
    free(alerts->unstored);
    free(alerts);
}
